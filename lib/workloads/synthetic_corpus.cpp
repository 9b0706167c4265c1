#include "lib/workloads/synthetic_corpus.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"

namespace equirun {

namespace {

/// A random order of the words. Real vocabularies are not sorted by frequency, which would flatter caches.
std::vector<std::uint32_t> shuffled_words(const SyntheticShape& shape) {
  std::vector<std::uint32_t> words(shape.words);
  std::iota(words.begin(), words.end(), 0);
  for (std::uint32_t index = 1; index < shape.words; ++index) {
    std::swap(words[index], words[host::random_bits(shape.seed, ~0ULL, index).word[0] % (index + 1)]);
  }
  return words;
}

std::vector<Pair> draw_document(const SyntheticShape& shape, const std::vector<std::uint32_t>& by_rank,
                                std::size_t document) {
  const std::uint32_t spread = shape.most_tokens - shape.least_tokens + 1;
  std::vector<std::uint32_t> tokens(shape.least_tokens +
                                    host::random_bits(shape.seed, document, ~0ULL).word[0] % spread);
  const float log_range = host::exact_log(static_cast<float>(shape.words + 1));
  const std::size_t shift = document % shape.topics * (shape.words / shape.topics);
  host::RandomBits bits{};
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (index % 4 == 0) bits = host::random_bits(shape.seed, document, index / 4);
    // A log-uniform number's whole part r has a probability close to 1 / (r + 1/2).
    const auto rank =
        static_cast<std::size_t>(host::exact_exp(host::random_unit(bits.word[index % 4]) * log_range));
    tokens[index] = by_rank[(rank - 1 + shift) % shape.words];
  }
  std::sort(tokens.begin(), tokens.end());
  std::vector<Pair> pairs;
  for (const std::uint32_t word : tokens) {
    if (pairs.empty() || pairs.back().word != word) pairs.push_back({word, 0});
    ++pairs.back().count;
  }
  return pairs;
}

}  // namespace

Corpus synthetic_corpus(const SyntheticShape& shape, unsigned threads) {
  const std::vector<std::uint32_t> by_rank = shuffled_words(shape);
  Corpus corpus;
  corpus.vocabulary_size = shape.words;
  corpus.offsets.resize(shape.documents + 1);
  // Drawing twice avoids holding the pairs twice.
  parallel_for_each(shape.documents, threads, [&](std::size_t document) {
    corpus.offsets[document + 1] = draw_document(shape, by_rank, document).size();
  });
  std::partial_sum(corpus.offsets.begin(), corpus.offsets.end(), corpus.offsets.begin());
  corpus.pairs.resize(corpus.offsets.back());
  parallel_for_each(shape.documents, threads, [&](std::size_t document) {
    const std::vector<Pair> pairs = draw_document(shape, by_rank, document);
    std::copy(pairs.begin(), pairs.end(), corpus.pairs.data() + corpus.offsets[document]);
  });
  return corpus;
}

Corpus awkward_corpus(std::size_t documents, std::uint32_t words, std::uint32_t most_tokens) {
  const Corpus plain =
      synthetic_corpus({.documents = documents, .words = words, .most_tokens = most_tokens, .topics = 4});
  Corpus corpus{.vocabulary_size = words + 1};
  for (std::size_t document = 0; document < documents; ++document) {
    const std::span<const Pair> pairs = plain.document(document);
    corpus.pairs.append(pairs.data(), pairs.size());
    if (!pairs.empty()) corpus.pairs.push_back({words, 2});
    corpus.offsets.push_back(corpus.pairs.size());
  }
  for (std::uint32_t word = 0; word < 1200; ++word) corpus.pairs.push_back({word, 1 + word % 3});
  corpus.offsets.push_back(corpus.pairs.size());
  return corpus;
}

}  // namespace equirun
