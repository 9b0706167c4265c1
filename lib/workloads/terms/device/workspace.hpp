#pragma once

#include "lib/workloads/terms/device/pipeline.hpp"
#include "lib/workloads/terms/device/ranker.hpp"

namespace equirun::terms {

/// A counter's parts and their device memory, which it fits to each query.
class Workspace {
 public:
  Workspace(Device& on, const Collection& posts, StopWords stop_words, const CounterOptions& options);

  /// Makes room for a request, or throws with the least memory that would do for all of it.
  void plan(const CountRequest& request, TermMethod method);
  /// The same for counting the pairs of `words` words.
  void plan_pairs(const PostSet& matches, std::size_t words);
  /// Like Device's function of this name, but resident posts are freed to make room for the query.
  void within_free_memory(const std::function<void()>& work);
  /// Whether the sort method can take the largest pieces.
  [[nodiscard]] bool roomy() const;

  Device& device;
  const Collection collection;
  Primitives primitives;
  Pieces pieces;
  Pipeline pipeline;
  Ranker ranker;
  primitives::Scratch table, second_table;

  // Set by a plan.
  Buffer<u32> word_posts;  ///< 0 for a stop word.
  Buffer<u32> listed_stop_words;
  std::size_t piece_size = 0;
  u64 spare_bytes = 0;  ///< Memory left over, which may be used for speed.

 private:
  struct Needs {
    u64 fixed_bytes = 0;
    std::size_t bytes_per_unit = Pieces::bytes_per_unit;
  };

  [[nodiscard]] u64 unsent_bytes() const;
  [[nodiscard]] u64 pair_bytes(std::size_t words) const;
  [[nodiscard]] u64 most_fixed_bytes() const;
  [[nodiscard]] std::size_t largest_piece() const;
  void try_to_reside();
  void release_scratch();
  void fit(Needs needs, u64 later_fixed_bytes, std::initializer_list<const PostSet*> posts);
  void send_word_tables();

  StopWords stop_words_;
  std::size_t max_piece_;
};

}  // namespace equirun::terms
