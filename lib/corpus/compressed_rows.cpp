#include "lib/corpus/compressed_rows.hpp"

#include <algorithm>
#include <limits>

#include "lib/corpus/rows.hpp"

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

/// A piece at a time, with no early way out, so that the loops have vectors and find their input in the cache.
/// `untidy` counts the zeros, and the words that are no higher than the one before.
template <class Index, class Count>
bool copy_pairs(std::span<const Index> words, std::span<const Count> counts, Corpus& corpus,
                std::size_t& untidy) {
  constexpr std::size_t piece = 1024;
  if (words.size() != counts.size()) return false;
  corpus.pairs.resize(words.size());
  Pair* const pairs = corpus.pairs.data();
  const auto last_word = static_cast<Index>(corpus.vocabulary_size) - 1;
  for (std::size_t first = 0; first < words.size(); first += piece) {
    const std::size_t end = std::min(first + piece, words.size());
    Index outside = 0;  // Its sign tells.
    unsigned wrong = 0;
    for (std::size_t at = first; at < end; ++at) {
      outside |= words[at] | (last_word - (words[at] & std::numeric_limits<Index>::max()));
      wrong |= is_count(counts[at]) ? 0 : 1;
    }
    if (outside < 0 || wrong != 0) return false;
    for (std::size_t at = first; at < end; ++at)
      pairs[at] = {static_cast<std::uint32_t>(words[at]), static_cast<std::uint32_t>(counts[at])};
    unsigned found = 0;
    for (std::size_t at = std::max<std::size_t>(first, 1); at < end; ++at)
      found += (pairs[at].count == 0 ? 1 : 0) + (pairs[at].word <= pairs[at - 1].word ? 1 : 0);
    untidy += found + (first == 0 && pairs[0].count == 0 ? 1 : 0);
  }
  return true;
}

}  // namespace

bool take_compressed_rows(const CompressedRows& rows, Corpus& corpus, std::string_view name,
                          unsigned threads) {
  std::vector<std::uint64_t>& offsets = corpus.offsets;
  std::visit([&](auto given) { offsets.assign(given.begin(), given.end()); }, rows.offsets);
  std::size_t untidy = 0;
  const auto copy = [&](auto words, auto counts) { return copy_pairs(words, counts, corpus, untidy); };
  if (!std::visit(copy, rows.words, rows.counts)) return false;
  if (offsets.empty() || offsets[0] != 0 || offsets.back() != corpus.pairs.size() ||
      !std::ranges::is_sorted(offsets))
    return false;

  // A row's first word may be any.
  for (std::size_t row = 1; row < corpus.documents(); ++row) {
    const std::uint64_t at = offsets[row];
    if (at != 0 && at != offsets[row + 1] && corpus.pairs[at].word <= corpus.pairs[at - 1].word) --untidy;
  }
  if (untidy != 0) tidy_rows(corpus, name, threads);
  return true;
}

}  // namespace equirun::corpus
