#pragma once

#include <cstddef>
#include <equirun/read_corpus.hpp>
#include <string>

namespace equirun::corpus {

/// What a reader may use of the machine. No result depends on it.
struct Budget {
  /// Throws InputError if the context names a scratch folder that cannot be written.
  Budget(const ReadOptions& options, const HostContext& context);

  /// An empty array for something that grows with the pairs. It goes to disk at the length at which they do.
  template <class T>
  [[nodiscard]] HostArray<T> array() const {
    HostArray<T> values;
    values.spill_beyond(most_pairs, scratch);
    return values;
  }

  std::uint64_t memory_bytes;
  std::size_t most_pairs;  ///< In memory.
  unsigned threads;
  std::string scratch;
};

}  // namespace equirun::corpus
