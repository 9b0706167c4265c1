// Sorts pairs by document, in memory or on disk.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "lib/base/parallel.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/corpus/windows.hpp"

namespace equirun::corpus {
namespace {

constexpr unsigned flag_bits = 8;

/// An American flag sort of the documents from `first` to `end`, at most 2^bits. The offsets already give each bucket's bounds.
void flag_sort(Corpus& corpus, std::span<std::uint32_t> documents, std::size_t first, std::size_t end,
               unsigned bits, unsigned threads) {
  const unsigned shift = bits - std::min(bits, flag_bits);
  const std::size_t buckets = std::size_t{1} << (bits - shift);
  const auto start = [&](std::size_t bucket) {
    return corpus.offsets[std::min(first + (bucket << shift), end)];
  };
  if (bits == 0 || start(buckets) - start(0) < 2) return;

  Pair* const pairs = corpus.pairs.data();
  std::array<std::uint64_t, std::size_t{1} << flag_bits> next{};
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) next[bucket] = start(bucket);
  // Each swap puts one pair in its place. Sweeping on, and not following the displaced pair, lets loads
  // overlap.
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      for (std::uint64_t from = next[bucket], last = start(bucket + 1); from < last; ++from) {
        const std::uint64_t to = next[(documents[from] - first) >> shift]++;
        std::swap(documents[from], documents[to]);
        std::swap(pairs[from], pairs[to]);
        moved = true;
      }
    }
  }
  if (shift == 0) return;
  parallel_for(buckets, threads, [&](std::size_t bucket, unsigned /*worker*/) {
    flag_sort(corpus, documents, first + (bucket << shift), end, shift, 1);
  });
}

/// Copies each pair, with its document, into the range that its partition of documents will fill. `firsts` has each
/// partition's first document.
void scatter_to_partitions(Corpus& corpus, HostArray<std::uint32_t>& documents,
                           std::span<const std::size_t> firsts, const Budget& budget) {
  HostArray<Pair> scattered_pairs = budget.array<Pair>();
  HostArray<std::uint32_t> scattered_documents = budget.array<std::uint32_t>();
  scattered_pairs.resize(documents.size());
  scattered_documents.resize(documents.size());

  struct Partition {
    std::uint64_t next;
    std::vector<Pair> pairs;
    std::vector<std::uint32_t> documents;
  };
  const std::size_t buffered = std::clamp<std::size_t>(budget.most_pairs / 2 / firsts.size(), 256, 1 << 16);
  std::vector<Partition> partitions;
  for (const std::size_t first : firsts) {
    Partition& partition = partitions.emplace_back(Partition{corpus.offsets[first]});
    partition.pairs.reserve(buffered);
    partition.documents.reserve(buffered);
  }
  const auto flush = [&](Partition& partition) {
    scattered_pairs.write(partition.next, partition.pairs.data(), partition.pairs.size());
    scattered_documents.write(partition.next, partition.documents.data(), partition.documents.size());
    partition.next += partition.pairs.size();
    partition.pairs.clear();
    partition.documents.clear();
  };

  std::size_t index = 0;
  corpus.pairs.for_each_piece([&](std::span<const Pair> piece) {
    for (const Pair pair : piece) {
      const std::uint32_t document = documents[index++];
      Partition& partition =
          partitions[std::upper_bound(firsts.begin(), firsts.end(), document) - firsts.begin() - 1];
      partition.pairs.push_back(pair);
      partition.documents.push_back(document);
      if (partition.pairs.size() == buffered) flush(partition);
    }
    documents.release(index - piece.size(), piece.size());
  });
  for (Partition& partition : partitions) flush(partition);
  corpus.pairs = std::move(scattered_pairs);
  documents = std::move(scattered_documents);
}

}  // namespace

void group_by_document(Corpus& corpus, HostArray<std::uint32_t> documents, const Budget& budget) {
  std::vector<std::uint64_t>& offsets = corpus.offsets;
  offsets.clear();
  documents.for_each_piece([&](std::span<const std::uint32_t> piece) {
    offsets.resize(std::max(offsets.size(), std::size_t{std::ranges::max(piece)} + 2));
    for (const std::uint32_t document : piece) ++offsets[document + 1];
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<std::size_t> firsts{0};
  while (firsts.back() < corpus.documents())
    firsts.push_back(window_end(offsets, firsts.back(), budget.most_pairs));
  const std::size_t partitions = firsts.size() - 1;
  if (partitions > 1) scatter_to_partitions(corpus, documents, std::span(firsts).first(partitions), budget);
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    const std::size_t first = firsts[partition];
    const std::size_t end = firsts[partition + 1];
    flag_sort(corpus, documents, first, end, static_cast<unsigned>(std::bit_width(end - first - 1)),
              budget.threads);
    corpus.release(first, end);
    documents.release(offsets[first], offsets[end] - offsets[first]);
  }
}

}  // namespace equirun::corpus
