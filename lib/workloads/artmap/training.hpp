// Training on any engine: the order of each member's rows, and the link between ARTa and ARTb.
#pragma once

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

/// Trains all members of several models at once. The models have the same features and targets.
/// ARTb does not depend on ARTa, so it learns a call's rows first, and its categories become ARTa's outcomes.
class Trainer {
 public:
  Trainer(Engine& engine, std::vector<ArtmapModel> models);

  /// Model i learns rows[i] of the examples, which must have passed check_examples.
  /// `trace` may be null. It describes the first model.
  void learn(const Examples& examples, const std::vector<Rows>& rows, ArtmapTrace* trace,
             const std::function<void(double)>& progress);
  [[nodiscard]] std::vector<ArtmapModel> models() const;
  /// Its members are left out.
  [[nodiscard]] const ArtmapModel& first_model() const { return models_.front(); }

 private:
  void predict_and_replay(std::span<const std::int64_t> votes, u32 outcome, std::span<const float> targets,
                          std::span<float> prediction);

  std::vector<ArtmapModel> models_;
  std::unique_ptr<ModuleSet> inputs_;
  std::unique_ptr<ModuleSet> targets_;  // Null when classifying.
  // The first member's ARTb as of the current step. The real one is a whole batch ahead, so the trace cannot use it.
  std::vector<u32> replayed_counts_;
  std::vector<float> replayed_means_;
};

/// Throws InputError unless `model` can learn every one of the examples.
void check_examples(const ArtmapModel& model, const Examples& examples, unsigned threads = 1);

/// Makes a callback that takes the fraction done, reports it to the context as a part of `total` units, and throws
/// Stopped on request. Any thread may call it. The context must outlive it.
std::function<void(double)> progress_in(const HostContext& context, std::string_view unit, u64 total);

Rows first_rows(std::size_t count);
Matrix select_rows_of(const Matrix& matrix, const Rows& rows);
Examples select_rows(const Examples& examples, const Rows& rows);

/// The order in which each member of the model learns `rows`. The seed is the only source of randomness.
std::vector<Rows> member_orders(const ArtmapModel& model, const Rows& rows);

struct Split {
  Rows training;
  Rows held_out;
};

/// Divides `rows` into folds, stratified by class or by the first target. Each fold keeps the rows' order.
std::vector<Split> stratified_folds(const Examples& examples, const Rows& rows, u32 folds, u64 seed);

}  // namespace equirun::artmap
