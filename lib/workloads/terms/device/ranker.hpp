#pragma once

#include "lib/workloads/terms/counter.hpp"
#include "lib/workloads/terms/device/pieces.hpp"

namespace equirun::terms {

/// As rank.cl takes them.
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

  /// The sort method sorts all candidates, and the count method selects where few are wanted.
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

}  // namespace equirun::terms
