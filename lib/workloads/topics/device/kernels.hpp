#pragma once

#include <cstdint>

#include "lib/workloads/topics/device/batches.hpp"
#include "lib/workloads/topics/device/parts.hpp"

namespace equirun::topics {

/// Rows of floats, doubles or sums, as the geometry says.
using Rows = Out<std::byte>;

/// One launch of topic_settle. All but the sums, the table and the prior may be empty.
struct Settling {
  Rows sums;
  In<std::uint32_t> rows;
  Rows base;
  Rows table;
  Rows totals;
  Rows prior;
  bool keep = false;
};

/// Operands for launches that do no work: see Device::warm_up.
struct Idle {
  Idle(Device& device, const Variant& variant);

  Buffer<Task> tasks;
  Buffer<std::byte> input;
  Buffer<std::byte> output;
  std::vector<Rows> inputs;
  std::vector<Rows> outputs;
};

/// A method's program, and the launches of kernels_cl/topics/tables.cl.
class Kernels {
 public:
  static constexpr std::size_t score_counters = 64;

  /// Sums are in units of 1 / `to_fixed`.
  Kernels(Device& device, const Variant& variant, float to_fixed);

  template <class K>
  [[nodiscard]] K kernel(const std::string& name) const {
    return program_.kernel<K>(name, pointers_);
  }

  [[nodiscard]] Grid grid_of(std::size_t items) const;
  /// For a kernel that walks tasks. In the cpu shape, each core takes at most that many runs of them.
  [[nodiscard]] Grid walk_grid(const Stint& stint, std::size_t most_runs = SIZE_MAX) const;
  /// For the profile: a walk that passes so many rows through memory for each task and each pair.
  [[nodiscard]] Work walk_work(const Stint& stint, std::size_t task_rows, std::size_t pair_rows,
                               std::size_t flops_per_topic) const;

  void topic_score(const Side& side, Rows documents, Parts words, Rows inverse_totals, Rows alpha,
                   Out<std::int64_t> scores, float score_to_fixed) const;
  void topic_settle(const Settling& settling) const;
  void topic_invert(Rows totals, Rows used, Rows values, Rows inverses, float prior_total) const;

 private:
  using u32 = std::uint32_t;

  Geometry geometry_;
  Tuning tuning_;
  std::size_t pointers_;
  std::size_t slices_;
  std::size_t compute_units_;
  float to_fixed_;
  Program program_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Parts, Rows, Rows, Out<std::int64_t>, float> score_;
  Kernel<Rows, u32, u32, u32, In<u32>, Rows, Rows, Rows, Rows, float> settle_;
  Kernel<Rows, Rows, Rows, Rows, float, float> invert_;
};

}  // namespace equirun::topics
