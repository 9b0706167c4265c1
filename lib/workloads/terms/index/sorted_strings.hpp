#pragma once

#include <cstdint>

#include "lib/base/page_vector.hpp"
#include "lib/data/text/lexicon.hpp"

namespace equirun::terms {

/// A lexicon's words in byte order.
struct SortedStrings {
  SortedStrings(const text::Lexicon& lexicon, unsigned threads);

  /// The most memory that sorting takes, the result's included.
  static std::uint64_t peak_bytes(const text::Lexicon& lexicon);
  [[nodiscard]] std::uint64_t memory_bytes() const {
    return bytes.size() + starts.size() * sizeof(starts[0]) + places.size() * sizeof(places[0]);
  }

  PageVector<char> bytes;
  PageVector<std::uint64_t> starts;
  PageVector<std::uint32_t> places;  ///< By the lexicon's ids.
};

}  // namespace equirun::terms
