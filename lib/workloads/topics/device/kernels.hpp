#pragma once

#include <cstdint>
#include <equirun/runtime/device.hpp>
#include <vector>

#include "lib/base/arithmetic.hpp"
#include "lib/workloads/topics/device/batches.hpp"
#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// A table as kernels take it: a view for each of their pointers, the last ones perhaps empty.
using Parts = std::span<const Out<std::byte>>;

/// Presents rows that lie in one buffer as Parts.
inline std::vector<Out<std::byte>> in_slices(Out<std::byte> rows, std::size_t row_bytes, TableSplit split) {
  std::vector<Out<std::byte>> slices(split.pointers);
  const std::size_t each = split.rows() * row_bytes;
  for (std::size_t index = 0; index * each < rows.size(); ++index)
    slices.at(index) = rows.slice(index * each, std::min(each, rows.size() - index * each));
  return slices;
}

/// A row for each word, in as many buffers as the device needs. With no rows, all its views are empty.
/// Its contents start undefined.
class WordTable {
 public:
  WordTable(Device& device, std::size_t rows, std::size_t row_bytes, TableSplit split)
      : row_bytes_(row_bytes), part_rows_(split.rows()), views_(split.pointers) {
    for (std::size_t first = 0; first < rows; first += part_rows_) {
      buffers_.push_back(device.allocate<std::byte>(std::min(part_rows_, rows - first) * row_bytes));
      views_[buffers_.size() - 1] = buffers_.back();
    }
  }

  operator Parts() const { return views_; }
  [[nodiscard]] std::size_t parts() const { return buffers_.size(); }
  [[nodiscard]] Out<std::byte> part(std::size_t index) const { return views_[index]; }

  [[nodiscard]] std::vector<Out<std::int64_t>> as_sums() const {
    std::vector<Out<std::int64_t>> sums;
    sums.reserve(views_.size());
    for (const Out<std::byte>& view : views_) sums.emplace_back(view.region());
    return sums;
  }

  void zero(Device& device) const {
    for (const Out<std::byte>& view : views_) device.zero(view);
  }

  /// Calls visit(view, those bytes of `rows`) for each buffer that holds some of the rows from `first` on.
  template <class Bytes, class Visit>
  void for_each_run(std::size_t first, Bytes rows, const Visit& visit) const {
    for (; !rows.empty(); first = round_up(first + 1, part_rows_)) {
      const std::size_t bytes = std::min(rows.size(), (part_rows_ - first % part_rows_) * row_bytes_);
      visit(views_[first / part_rows_].slice(first % part_rows_ * row_bytes_, bytes), rows.first(bytes));
      rows = rows.subspan(bytes);
    }
  }

 private:
  std::size_t row_bytes_;
  std::size_t part_rows_;
  std::vector<Buffer<std::byte>> buffers_;
  std::vector<Out<std::byte>> views_;
};

/// Rows of floats, doubles or sums, as the geometry says.
using Rows = Out<std::byte>;

/// One launch of topic_finalize. All but the sums, the table and the prior may be empty.
struct FinalizeArguments {
  Rows sums;
  In<std::uint32_t> rows;
  Rows pseudo_counts;
  Rows table;
  Rows totals;
  Rows prior;
  bool keep = false;
  In<float> spreads;
  Rows tail_weights;
};

/// One launch of topic_advance. `previous` and `totals` may be empty.
struct AdvanceArguments {
  Rows table;
  Rows previous;
  float momentum = 0;
  float kept = 1;
  Rows prior;
  Rows next_prior;
  Rows totals;
};

/// A launch over `count` whole rows, in runs of `run`.
struct Pass {
  Grid grid;
  std::uint32_t count;
  std::uint32_t run;
};

/// Dummy operands for launches that do no work: see Device::warm_up.
struct WarmUpOperands {
  WarmUpOperands(Device& device, const Variant& variant);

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

  /// Device::warm_up, unless an earlier engine had this program.
  void warm_up_once(const std::function<void()>& launches) const {
    if (cold_) device_.warm_up(launches);
  }

  [[nodiscard]] std::size_t compute_units() const { return compute_units_; }
  [[nodiscard]] Grid grid_of(std::size_t items) const;
  /// The grid of a kernel that takes tasks. In the cpu shape, each core gets at most `most_runs` runs of them.
  [[nodiscard]] Grid walk_grid(const LaunchRange& range, std::size_t most_runs = SIZE_MAX) const;
  /// Estimates a launch's work for the profile, from the rows that it reads or writes for each task and each pair.
  [[nodiscard]] Work walk_work(const LaunchRange& range, std::size_t task_rows, std::size_t pair_rows,
                               std::size_t flops_per_topic) const;

  void topic_fill(Rows table, std::size_t first, In<Start::Fill> fills, Rows pseudo_counts, Rows prior) const;
  void topic_add(Parts table, In<Start::Cell> cells) const;
  void topic_advance(const AdvanceArguments& arguments) const;
  void topic_count_draws(Rows table, Rows prior, Rows totals) const;
  void topic_finalize(const FinalizeArguments& arguments) const;
  /// The methods with active sets have a kernel of their own instead.
  void topic_score(const Side& side, Rows documents, Parts words, Rows inverse_totals, Rows alpha,
                   Out<std::int64_t> scores, float score_to_fixed) const;
  void topic_invert(Rows totals, Rows used, Rows values, Rows inverses, float prior_total) const;

 private:
  using u32 = std::uint32_t;

  /// `sums_columns` means that each run ends in atomics on the same totals.
  [[nodiscard]] Pass pass_over(std::size_t rows, bool sums_columns) const;

  Device& device_;
  Geometry geometry_;
  Tuning tuning_;
  std::size_t pointers_;
  std::size_t slices_;
  std::size_t compute_units_;
  float to_fixed_;
  Program program_;
  bool cold_;
  Kernel<In<Task>, u32, u32, In<Entry>, Rows, Parts, Rows, Rows, Out<std::int64_t>, float> score_;
  Kernel<Rows, u32, u32, u32, In<u32>, Rows, Rows, Rows, Rows, float, In<float>, Rows> finalize_;
  Kernel<Rows, u32, u32, u32, In<Start::Fill>, Rows, Rows> fill_;
  Kernel<Parts, In<Start::Cell>, u32, u32> add_;
  Kernel<Rows, u32, u32, Rows, float, float, Rows, Rows, Rows, float> advance_;
  Kernel<Rows, u32, u32, Rows, Rows, float> count_draws_;
  Kernel<Rows, Rows, Rows, Rows, float, float> invert_;
};

}  // namespace equirun::topics
