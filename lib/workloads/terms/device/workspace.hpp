#pragma once

#include "lib/workloads/terms/counter.hpp"
#include "lib/workloads/terms/device/pieces.hpp"

namespace equirun::terms {

/// The sort method: gathers a piece's (word, post) pairs, sorts them by word, and counts each word's run.
class SortPipeline {
 public:
  /// Device memory for each unit of a piece's size, with the sort's own.
  static constexpr std::size_t bytes_per_unit = 64;

  SortPipeline(Primitives& primitives, std::size_t words);

  /// Keeps the words that are in the sorted `list`, or without `wanted`, those that are not.
  void run(const Piece& piece, In<u32> list, bool wanted);

  /// For each word of the last piece, in order: `runs` has its id in the high 32 bits, and `bins` its two counts.
  [[nodiscard]] In<u64> runs() const { return runs_; }
  [[nodiscard]] Out<u32> bins() const { return Out<u32>(totals_.region()); }

  /// Adds the last piece to a table with two bins for each word.
  void add_to(Out<u32> table);

  /// Appends the last piece's posts for each word, until it has `most`.
  void look_up(std::span<const u32> words, std::size_t most, std::span<std::vector<u64>> posts);

  void release_memory() { scratch_ = {}; }

 private:
  void gather(In<u32> list, bool wanted);

  Primitives& primitives_;
  primitives::Launcher& launcher_;
  Device& device_;
  std::size_t words_;

  Piece piece_;
  Out<u64> pairs_, runs_, totals_;
  struct {
    primitives::Scratch sizes, spare, pairs, starts, ends, runs, totals, offsets, words, places;
  } scratch_;
};

/// The words to rank and their counts, as rank.cl takes them.
struct Candidates {
  In<u32> bins;
  In<u64> runs;  ///< Empty if every word is a candidate.
  In<u32> word_posts;
  In<u32> previous;
};

/// Picks the best candidates on the device, and reads back only those.
class Ranker {
 public:
  /// A key, and up to twice as much for sorting it.
  static constexpr std::size_t sort_bytes_per_candidate = 25;

  explicit Ranker(Primitives& primitives) : primitives_(primitives), launcher_(primitives.launcher()) {}

  /// Device memory for each candidate.
  static std::size_t bytes_per_candidate(const CountRequest& request, TermMethod method);

  /// Sorts all candidates, or uses top-k selection if the method is `count` and few are wanted.
  std::vector<CountedWord> best(const Candidates& candidates, const CountRequest& request, TermMethod method);

  void release_memory() { scratch_ = {}; }

 private:
  struct Pick {
    u32 word, documents, repeats, baseline, score;
  };

  std::vector<Pick> fetch(const Candidates& candidates, const Ranking& ranking, std::size_t wanted,
                          TermMethod method);

  Primitives& primitives_;
  primitives::Launcher& launcher_;
  struct {
    primitives::Scratch scores, best, places, picks;
  } scratch_;
};

/// Owns a counter's device memory, and divides it among the steps of each query.
class Workspace {
 public:
  Workspace(Device& on, const Collection& posts, StopWords stop_words, const CounterOptions& options);

  /// Sizes the pieces for a request. If memory is short, it throws and names the least that would do.
  void plan(const CountRequest& request, TermMethod method);
  /// The same for counting the pairs of `words` words.
  void plan_pairs(const PostSet& matches, std::size_t words);
  /// Like Device::within_free_memory, but it also evicts the resident posts if the query needs their memory.
  void within_free_memory(const std::function<void()>& work);
  /// Whether memory suffices for the sort method at the largest piece size.
  [[nodiscard]] bool sort_fits() const;

  Device& device;
  const Collection collection;
  Primitives primitives;
  Pieces pieces;
  SortPipeline pipeline;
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
  void try_make_resident();
  void release_scratch();
  void fit(Needs needs, u64 later_fixed_bytes, std::initializer_list<const PostSet*> posts);
  void send_word_tables();

  StopWords stop_words_;
  std::size_t max_piece_;
};

}  // namespace equirun::terms
