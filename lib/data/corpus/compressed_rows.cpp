// Counts from a sparse matrix in memory.
#include <algorithm>
#include <atomic>
#include <limits>
#include <variant>

#include "lib/base/arithmetic.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/corpus/rows.hpp"

namespace equirun::corpus {
namespace {

template <class Count>
bool is_count(Count count) {
  if constexpr (std::is_integral_v<Count>) {
    return static_cast<std::uint64_t>(std::int64_t{count}) >> 32 == 0;
  } else {
    return count >= 0 && count < 0x1p32 && static_cast<Count>(static_cast<std::uint32_t>(count)) == count;
  }
}

/// Uses several threads, since one cannot fill the memory bandwidth. The loops have no early exit, so they vectorise.
/// `untidy` counts the zeros, and the words that are no higher than the one before.
template <class Index, class Count>
bool copy_pairs(std::span<const Index> words, std::span<const Count> counts, Corpus& corpus, unsigned threads,
                std::atomic<std::size_t>& untidy) {
  constexpr std::size_t piece = 1 << 13;
  constexpr std::size_t worth_a_thread = 1 << 16;
  if (words.size() != counts.size()) return false;
  corpus.pairs.resize(words.size());
  Pair* const pairs = corpus.pairs.data();
  const auto last_word = static_cast<Index>(corpus.vocabulary_size) - 1;
  const std::size_t pieces = divide_up(words.size(), piece);
  const auto workers =
      static_cast<unsigned>(std::clamp<std::size_t>(words.size() / worth_a_thread, 1, thread_count(threads)));
  std::atomic<bool> sound = true;
  parallel_for(pieces, workers, [&](std::size_t task, unsigned /*worker*/) {
    // Tasks alternate between the two ends, so that threads fault in different huge pages.
    const std::size_t first = piece * (task % 2 == 0 ? task / 2 : pieces - 1 - task / 2);
    const std::size_t end = std::min(first + piece, words.size());
    Index outside = 0;  // Negative if any word is out of range.
    unsigned wrong = 0;
    unsigned found = 0;
    for (std::size_t at = first; at < end; ++at) {
      outside |= words[at] | (last_word - (words[at] & std::numeric_limits<Index>::max()));
      wrong |= is_count(counts[at]) ? 0 : 1;
    }
    if (outside < 0 || wrong != 0) return sound.store(false);
    for (std::size_t at = first; at < end; ++at) {
      pairs[at] = {static_cast<std::uint32_t>(words[at]), static_cast<std::uint32_t>(counts[at])};
      found += static_cast<std::uint32_t>(counts[at]) == 0 ? 1 : 0;
    }
    for (std::size_t at = std::max<std::size_t>(first, 1); at < end; ++at)
      found += static_cast<std::uint32_t>(words[at]) <= static_cast<std::uint32_t>(words[at - 1]) ? 1 : 0;
    untidy += found;
  });
  return sound;
}

}  // namespace

bool take_compressed_rows(const CompressedRows& rows, Corpus& corpus, std::string_view name,
                          unsigned threads) {
  std::vector<std::uint64_t>& offsets = corpus.offsets;
  std::visit([&](auto given) { offsets.assign(given.begin(), given.end()); }, rows.offsets);
  std::atomic<std::size_t> untidy = 0;
  const auto copy = [&](auto words, auto counts) {
    return copy_pairs(words, counts, corpus, threads, untidy);
  };
  if (!std::visit(copy, rows.words, rows.counts)) return false;
  if (offsets.empty() || offsets[0] != 0 || offsets.back() != corpus.pairs.size() ||
      !std::ranges::is_sorted(offsets))
    return false;

  // A row's first word need not be above the last of the row before.
  for (std::size_t row = 1; row < corpus.documents(); ++row) {
    const std::uint64_t at = offsets[row];
    if (at != 0 && at != offsets[row + 1] && corpus.pairs[at].word <= corpus.pairs[at - 1].word) --untidy;
  }
  if (untidy != 0) tidy_rows(corpus, name, threads);
  return true;
}

}  // namespace equirun::corpus
