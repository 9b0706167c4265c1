#include "lib/corpus/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "lib/corpus/append.hpp"
#include "lib/io/diagnostics.hpp"
#include "lib/support/arithmetic.hpp"
#include "lib/support/parallel.hpp"

namespace equirun::corpus {
namespace {

constexpr unsigned radix_bits = 8;
constexpr std::size_t radix = std::size_t{1} << radix_bits;

/// An American flag sort of the 2^bits documents from `first`. The offsets already give each bucket's bounds.
void group(Corpus& corpus, std::span<std::uint32_t> documents, std::size_t first, unsigned bits,
           unsigned threads) {
  const unsigned shift = bits - std::min(bits, radix_bits);
  const std::size_t buckets = std::size_t{1} << (bits - shift);
  const auto start = [&](std::size_t bucket) {
    return corpus.offsets[std::min(first + (bucket << shift), corpus.documents())];
  };
  if (bits == 0 || start(buckets) - start(0) < 2) return;

  std::array<std::uint64_t, radix> next{};
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) next[bucket] = start(bucket);
  // Each swap puts one pair in its place. Sweeping on, and not following the displaced pair, lets loads
  // overlap.
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      for (std::uint64_t from = next[bucket], end = start(bucket + 1); from < end; ++from) {
        const std::uint64_t to = next[(documents[from] - first) >> shift]++;
        std::swap(documents[from], documents[to]);
        std::swap(corpus.pairs[from], corpus.pairs[to]);
        moved = true;
      }
    }
  }
  if (shift == 0) return;
  parallel_for(buckets, threads, [&](std::size_t bucket, unsigned /*worker*/) {
    group(corpus, documents, first + (bucket << shift), shift, 1);
  });
}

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

void group_by_document(Corpus& corpus, std::vector<std::uint32_t> documents, unsigned threads) {
  const std::uint32_t last = *std::max_element(documents.begin(), documents.end());
  corpus.offsets.assign(std::size_t{last} + 2, 0);
  for (const std::uint32_t document : documents) ++corpus.offsets[document + 1];
  std::partial_sum(corpus.offsets.begin(), corpus.offsets.end(), corpus.offsets.begin());
  group(corpus, documents, 0, static_cast<unsigned>(std::bit_width(last)), threads);
}

void tidy_rows(Corpus& corpus, std::string_view file, unsigned threads) {
  // Blocks of documents shrink towards their own starts in parallel; then the gaps between them are closed.
  constexpr std::size_t block_size = 256;
  const std::size_t blocks = divide_up(corpus.documents(), block_size);
  const auto first_of = [&](std::size_t block) { return std::min(block * block_size, corpus.documents()); };
  std::vector<std::uint64_t>& offsets = corpus.offsets;
  Pair* const pairs = corpus.pairs.data();

  std::vector<std::uint64_t> block_ends(blocks);
  parallel_for(blocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    Pair* in = pairs + offsets[first_of(block)];
    Pair* out = in;
    std::vector<Pair> scratch;
    for (std::size_t document = first_of(block); document < first_of(block + 1); ++document) {
      Pair* const end = pairs + offsets[document + 1];
      const std::span<Pair> row(in, std::remove_if(in, end, [](Pair pair) { return pair.count == 0; }));
      sort_by_word(row, corpus.vocabulary_size, scratch);
      if (document != first_of(block)) offsets[document] = out - pairs;
      out = sum_repeats(row, out, corpus, {file}, document);
      in = end;
    }
    block_ends[block] = out - pairs;
  });

  std::uint64_t size = 0;
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::uint64_t gap = offsets[first_of(block)] - size;
    if (gap > 0) std::copy(pairs + size + gap, pairs + block_ends[block], pairs + size);
    for (std::size_t document = first_of(block); document < first_of(block + 1); ++document)
      offsets[document] -= gap;
    size = block_ends[block] - gap;
  }
  offsets.back() = size;
  corpus.pairs.resize(size);
}

}  // namespace equirun::corpus
