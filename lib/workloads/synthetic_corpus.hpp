#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>

namespace equirun {

/// Documents of Zipf-distributed words. Each planted topic ranks the words in its own order.
struct SyntheticShape {
  std::size_t documents = 0;
  std::uint32_t words = 0;
  std::uint32_t least_tokens = 0;  ///< A document's length is uniform from this to `most_tokens`.
  std::uint32_t most_tokens = 0;
  std::uint32_t topics = 1;  ///< Document d draws on topic d % topics alone.
  std::uint64_t seed = 0;
};

/// The same on every machine and for any number of threads.
Corpus synthetic_corpus(const SyntheticShape& shape, unsigned threads = 0);

/// Many short documents, so that a word has several segments in a shard; empty ones; and a very long one.
Corpus awkward_corpus(std::size_t documents, std::uint32_t words, std::uint32_t most_tokens);

}  // namespace equirun
