#pragma once

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

/// Models of the same features and targets, all of whose members learn at once.
/// ARTb takes no notice of ARTa, so it learns a call's rows first, and its choices become ARTa's outcomes.
class Cohort {
 public:
  Cohort(Engine& engine, std::vector<ArtmapModel> models);

  /// Model i learns rows[i] of the examples, which check_examples has passed.
  /// `trace` may be null, and is of the first model.
  void learn(const Examples& examples, const std::vector<Rows>& rows, ArtmapTrace* trace,
             const std::function<void(double)>& progress);
  [[nodiscard]] std::vector<ArtmapModel> models() const;
  /// Without its members.
  [[nodiscard]] const ArtmapModel& first_model() const { return models_.front(); }

 private:
  /// Replays the first member's ARTb means step by step, for predictions: ARTb itself has learnt the whole batch by then.
  struct TargetMeans {
    std::vector<u32> counts;
    std::vector<float> means;

    void predict(std::span<const std::int64_t> votes, std::span<float> into) const;
    void learn(u32 category, std::span<const float> targets);
  };

  void learn_traced(const Examples& examples, std::span<Lesson> lessons, ArtmapTrace& trace,
                    const std::function<void(double)>& progress);

  std::vector<ArtmapModel> models_;
  std::unique_ptr<Bank> inputs_;
  std::unique_ptr<Bank> targets_;  // Null when classifying.
  TargetMeans traced_targets_;
};

/// Throws InputError unless `model` can learn every one of the examples.
void check_examples(const ArtmapModel& model, const Examples& examples, unsigned threads = 1);

}  // namespace equirun::artmap
