// Training's whole state in a file. See docs/topic-storage.md.
#pragma once

#include <string>

#include "lib/data/store/tensor_file.hpp"
#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

struct Score {
  std::uint32_t sweep;
  double likelihood;
};

/// What there is to know besides the trainer's tables.
struct Position {
  std::uint32_t sweeps = 0;
  Priors priors;
  std::vector<Score> scores;
};

/// The file that the trainer's options name. Every rank makes the same calls, and only rank 0 touches the file.
class Checkpoint {
 public:
  explicit Checkpoint(Trainer& trainer);

  /// A failure leaves an older file whole.
  void save(const Position& position) const;
  /// Returns false if there is no file. Throws InputError if it is damaged or comes from other work.
  bool load(Position& position) const;

 private:
  void read_position(store::TensorFile& file, Position& position) const;

  Trainer& trainer_;
  const std::string& path_;
  Ranks::Facts settings_;
};

}  // namespace equirun::topics
