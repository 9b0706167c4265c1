#pragma once

#include "lib/workloads/terms/device/pieces.hpp"

namespace equirun::terms {

/// The sort method's first three steps, which turn a piece into a run for each word, and its look-up.
class Pipeline {
 public:
  /// Device memory for each unit of a piece's size, with the sort's own.
  static constexpr std::size_t bytes_per_unit = 64;

  Pipeline(Primitives& primitives, std::size_t words);

  /// Keeps the words that are in the sorted `list`, or without `wanted`, those that are not.
  void run(const Piece& piece, In<u32> list, bool wanted);

  /// Of the last piece, for each word in order: a number with its id in the high half, and its two bins.
  [[nodiscard]] In<u64> runs() const { return runs_; }
  [[nodiscard]] Out<u32> bins() const { return Out<u32>(tallies_.region()); }

  /// Adds the last piece to a table with two bins for each word.
  void add_to(Out<u32> table);

  /// Appends the last piece's posts for each word, until it has `most`.
  void look_up(std::span<const u32> words, std::size_t most, std::span<std::vector<u64>> posts);

  void release_memory() { scratch_ = {}; }

 private:
  /// Step 1.
  void gather(In<u32> list, bool wanted);

  Primitives& primitives_;
  primitives::Launcher& launcher_;
  Device& device_;
  std::size_t words_;

  Piece piece_;
  Out<u64> pairs_, runs_, tallies_;
  struct {
    primitives::Scratch sizes, spare, pairs, starts, ends, runs, tallies, offsets, words, places;
  } scratch_;
};

}  // namespace equirun::terms
