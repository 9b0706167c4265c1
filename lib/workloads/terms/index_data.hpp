#pragma once

#include <cstdint>
#include <equirun/term_index.hpp>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/data/io/time_zone.hpp"
#include "lib/data/store/arrays.hpp"
#include "lib/data/store/rows.hpp"
#include "lib/workloads/terms/collection.hpp"

namespace equirun::terms {

/// The inverted index: the posts that hold each word, counted or not. Posts are cut into segments, each of which
/// starts at a multiple of 64 and has at most 65,536. A segment lists its distinct keys, (word << 16 | post), in
/// order.
///
/// The list is cut into blocks of 64 keys, the last filled up with its last key. A block holds each key's
/// distance from its first, in as many bits as the largest needs (frame-of-reference coding). That is as small as
/// coding the gaps, and any key can be read without those before it.
struct Postings {
  static constexpr unsigned post_bits = 16;
  static constexpr std::size_t max_segment_posts = std::size_t{1} << post_bits;
  static constexpr std::size_t block_keys = 64;
  /// A distance is read by one load of eight bytes.
  static constexpr std::size_t max_distance_bits = 56;

  store::Numbers segment_starts;              ///< In posts; one more than there are segments.
  store::Numbers segment_blocks;              ///< In blocks; likewise.
  std::span<const std::uint64_t> first_keys;  ///< Of each block.
  /// Into `distances`; one more than there are blocks. A block's length is also its distances' width in bits.
  store::Numbers block_starts;
  std::span<const std::uint64_t> distances;  ///< Padded by one, so that the last load stays in bounds.

  [[nodiscard]] std::size_t segments() const { return segment_starts.size() - 1; }

  /// Sets the bit of each post of `segment` that holds any of `words`, which ascend. Bit 0 is its first post.
  void mark(std::size_t segment, std::span<const std::uint32_t> words, std::span<std::uint64_t> bits) const;
  /// Calls `visit` with each post of the index that holds `word`, in order, while it returns true.
  void for_each_post(std::uint32_t word, const std::function<bool(std::size_t)>& visit) const;
};

/// One segment's blocks.
struct PackedKeys {
  std::vector<std::uint64_t> first_keys;
  store::Rows<std::uint64_t> blocks;

  /// `keys` ascend.
  void assign(std::span<const std::uint64_t> keys);
};

struct StoredColumn {
  std::string name;
  store::Strings values;  ///< Distinct, in byte order.
  store::Numbers codes;   ///< For each post, its place in `values`.
};

/// An index's arrays, where they lie in the mapped file.
struct IndexData {
  Collection collection;
  store::Strings words;
  Postings postings;
  store::Strings texts;
  store::Strings ids;  ///< None without an id column.
  std::vector<StoredColumn> columns;
  store::Numbers times;  ///< Seconds after `time_origin`, or 0 if unknown. Empty without a time column.
  std::int64_t time_origin = 0;
  io::TimeZone zone;
  store::Numbers duplicates;  ///< For each record removed as a duplicate, the number of posts before it.
};

}  // namespace equirun::terms
