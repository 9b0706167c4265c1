#pragma once

#include <cstdint>
#include <equirun/kernels.hpp>

#include "lib/topics/layout.hpp"

namespace equirun::topics {

/// How a table's row is cut for summing. It follows from the number of topics alone, as the bits depend on
/// it.
struct Geometry {
  explicit Geometry(std::size_t topics);

  /// Floats in a row, with the padding.
  [[nodiscard]] std::size_t columns() const { return blocks * depth * 16; }

  std::size_t blocks = 1;
  std::size_t depth = 1;
};

/// How the kernels are run. None of it changes a bit of the result.
struct Tuning {
  KernelTarget target;
  std::size_t group_size = 1;
  std::size_t pairs_at_once = 1;  ///< gpu: pairs whose rows a team holds together; 1, 2 or 4.
  std::size_t bunch_vectors = 1;  ///< cpu: a stage takes 16 times this many pairs; at most 4.
};

/// Settings for `target`. Where a team does not fit in a group, they are for the cpu shape instead.
Tuning default_tuning(KernelTarget target, std::size_t max_group_size, const Geometry& geometry);

Schedule schedule_of(const Geometry& geometry, const Tuning& tuning);

Source topics_source(const Geometry& geometry, const Tuning& tuning, bool corrected);

/// A Side in device memory.
struct SideView {
  In<Task> tasks;
  In<Entry> entries;
};

/// A table with the prior in its values.
struct TableView {
  Out<float> rows;
  float prior;
};

/// The launches of kernels_cl/topics/topics.cl.
class Kernels {
 public:
  static constexpr std::size_t score_counters = 64;

  /// Sums are in units of 1 / `to_fixed`.
  Kernels(Device& device, const Geometry& geometry, const Tuning& tuning, bool corrected, float to_fixed);

  void topic_update(const SideView& side, const TableView& own, const TableView& other,
                    In<float> inverse_totals, Out<std::int64_t> sums) const;
  void topic_score(const SideView& side, In<float> doc_topic, In<float> word_topic, In<float> inverse_totals,
                   Out<std::int64_t> scores, float score_to_fixed) const;
  /// `rows` and `totals` may be empty.
  void topic_settle(Out<std::int64_t> sums, In<std::uint32_t> rows, const TableView& table,
                    Out<std::int64_t> totals) const;
  Event topic_invert(Out<std::int64_t> totals, In<float> used, Out<float> inverse_totals,
                     float prior_total) const;

 private:
  using u32 = std::uint32_t;
  using Sums = Out<std::int64_t>;

  void launch_idly(Device& device) const;
  [[nodiscard]] bool cpu_shape() const { return tuning_.target.shape == Shape::cpu; }
  [[nodiscard]] Grid grid_of(std::size_t items) const;
  [[nodiscard]] Grid walk_grid(const SideView& side) const;

  Geometry geometry_;
  Tuning tuning_;
  std::size_t slices_;
  std::size_t compute_units_;
  float to_fixed_;
  Kernel<In<Task>, u32, In<Entry>, Out<float>, In<float>, In<float>, Sums, float, float, float> update_;
  Kernel<In<Task>, u32, In<Entry>, In<float>, In<float>, In<float>, Sums, float> score_;
  Kernel<Sums, u32, u32, In<u32>, Out<float>, Sums, float, float> settle_;
  Kernel<Sums, In<float>, Out<float>, float, float> invert_;
};

}  // namespace equirun::topics
