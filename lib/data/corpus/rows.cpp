#include "lib/data/corpus/rows.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/base/arithmetic.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/corpus/windows.hpp"

namespace equirun::corpus {
namespace {

constexpr unsigned radix_bits = 8;
constexpr std::size_t radix = std::size_t{1} << radix_bits;

void sort_by_word(std::span<Pair> row, std::uint32_t vocabulary_size, std::vector<Pair>& scratch) {
  const auto by_word = [](Pair a, Pair b) { return a.word < b.word; };
  if (std::is_sorted(row.begin(), row.end(), by_word)) return;
  if (row.size() < 32) return std::sort(row.begin(), row.end(), by_word);
  for (unsigned shift = 0; (vocabulary_size - std::uint64_t{1}) >> shift != 0; shift += radix_bits) {
    scratch.assign(row.begin(), row.end());
    std::array<std::size_t, radix> next{};
    for (const Pair pair : scratch) ++next[(pair.word >> shift) % radix];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const Pair pair : scratch) row[next[(pair.word >> shift) % radix]++] = pair;
  }
}

/// Adds up a sorted row's repeated words into `out`, which may overlap it from the left, and returns the new
/// end.
Pair* sum_repeats(std::span<const Pair> row, Pair* out, const Corpus& corpus, io::Place place,
                  std::size_t document) {
  for (auto pair = row.begin(), end = row.end(); pair != end;) {
    const std::uint32_t word = pair->word;
    std::uint64_t count = 0;
    for (; pair != end && pair->word == word; ++pair) count += pair->count;
    if (count > UINT32_MAX) {
      io::reject_at(place, "the counts of word {} in document {} add up to {}; the limit is {}",
                    word + corpus.first_word_id, document + 1, count, UINT32_MAX);
    }
    *out++ = {word, static_cast<std::uint32_t>(count)};
  }
  return out;
}

/// Tidies the documents from `first` to `end` and moves them down to follow `size` tidy pairs. Returns the new size.
std::uint64_t tidy_window(Corpus& corpus, std::size_t first, std::size_t end, std::uint64_t size,
                          std::span<const std::uint32_t> new_ids, std::string_view file, unsigned threads) {
  // Blocks of documents shrink towards their own starts in parallel; then the gaps between them are closed.
  constexpr std::size_t block_size = 256;
  const std::size_t blocks = divide_up(end - first, block_size);
  const auto first_of = [&](std::size_t block) { return std::min(first + block * block_size, end); };
  std::vector<std::uint64_t>& offsets = corpus.offsets;
  Pair* const pairs = corpus.pairs.data();

  std::vector<std::uint64_t> block_ends(blocks);
  parallel_for(blocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    Pair* in = pairs + offsets[first_of(block)];
    Pair* out = in;
    std::vector<Pair> scratch;
    for (std::size_t document = first_of(block); document < first_of(block + 1); ++document) {
      Pair* const last = pairs + offsets[document + 1];
      if (!new_ids.empty()) {
        for (Pair& pair : std::span(in, last)) pair.word = new_ids[pair.word];
      }
      const auto is_void = [](Pair pair) { return pair.count == 0 || pair.word == dropped_word; };
      const std::span<Pair> row(in, std::remove_if(in, last, is_void));
      sort_by_word(row, corpus.vocabulary_size, scratch);
      if (document != first_of(block)) offsets[document] = out - pairs;
      out = sum_repeats(row, out, corpus, {file}, document);
      in = last;
    }
    block_ends[block] = out - pairs;
  });

  const std::uint64_t start = size;
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::uint64_t gap = offsets[first_of(block)] - size;
    if (gap > 0) std::copy(pairs + size + gap, pairs + block_ends[block], pairs + size);
    for (std::size_t document = first_of(block); document < first_of(block + 1); ++document)
      offsets[document] -= gap;
    size = block_ends[block] - gap;
  }
  corpus.pairs.release(start, size - start);
  return size;
}

}  // namespace

void Rows::clear() {
  pairs.clear();
  ends.clear();
}

void Rows::append_to(Corpus& corpus, std::string_view file) const {
  if (corpus.documents() + ends.size() > Corpus::max_documents) {
    io::reject_at({file}, "has more documents than the limit of {}", Corpus::max_documents);
  }
  for (const std::size_t end : ends) corpus.offsets.push_back(corpus.pairs.size() + end);
  corpus.pairs.append(pairs.data(), pairs.size());
}

void tidy_rows(Corpus& corpus, std::string_view file, unsigned threads,
               std::span<const std::uint32_t> new_ids) {
  std::uint64_t size = 0;
  for_each_window(corpus.offsets, corpus.pairs, [&](std::size_t first, std::size_t end) {
    size = tidy_window(corpus, first, end, size, new_ids, file, threads);
  });
  corpus.offsets.back() = size;
  corpus.pairs.resize(size);
}

}  // namespace equirun::corpus
