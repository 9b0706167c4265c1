#pragma once

#include "lib/workloads/artmap/device/device_engine.hpp"

namespace equirun::artmap {

/// The next steps of each lesson, with their rows, in the engine's scratch. If the table fits, these are all that are
/// left. Stages leave no trace in the result.
class Stage {
 public:
  /// A lesson's `chosen` holds its steps so far. With `tallied`, there is room for the first one's guesses.
  Stage(DeviceEngine& engine, const Matrix& table, std::span<Lesson> lessons, bool tallied);

  /// Appends the steps that were taken to the lessons, and their guesses to the watch's.
  void hand_over(const Watch& watch);

  In<float> rows;
  In<u32> order;
  In<u32> outcomes;
  Out<u32> chosen;
  Out<host::Guess> guesses;
  // For each lesson, where its steps lie in the arrays above.
  std::vector<std::size_t> next;
  std::vector<std::size_t> left;

 private:
  DeviceEngine& engine_;
  std::span<Lesson> lessons_;
  std::vector<std::size_t> first_;
};

}  // namespace equirun::artmap
