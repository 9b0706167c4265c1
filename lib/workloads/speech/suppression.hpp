// Of spans that overlap, keeps the best. They come in order of their start, so that a stream needs little memory.
#pragma once

#include "lib/workloads/speech/sweep.hpp"

namespace equirun::speech {

class Suppression {
 public:
  void add(const Hit& hit);
  /// Those that were kept, in order of their start.
  std::vector<Hit> finish();

 private:
  void settle();

  std::vector<Hit> open_;  // A chain of overlaps, which a later hit may yet join.
  u64 open_end_ = 0;
  std::vector<Hit> kept_;
};

}  // namespace equirun::speech
