#pragma once

#include <optional>

#include "lib/topics/batch.hpp"
#include "lib/topics/trainer.hpp"

namespace equirun::topics {

/// For tests and benchmarks.
struct EngineOverrides {
  std::optional<Tuning> tuning;
  std::size_t shards = 0;  ///< Unlike the tuning, this changes the bits.
};

/// LDA and PLSA on a device. The word tables stay there, and so do the documents if they fit.
class Engine : public Trainer {
 public:
  Engine(Device& device, const Problem& problem, const EngineOverrides& overrides = {});

  void sweep() override;
  void finish() override { device_.finish(); }
  double log_likelihood(Part part) override;
  Tables take_tables() override;

  [[nodiscard]] Shape shape() const { return tuning_.target.shape; }
  [[nodiscard]] std::size_t shards() const { return shards_.size(); }
  [[nodiscard]] std::size_t resident_shards() const { return plan_.resident_shards; }

 private:
  void load_words();
  void load_batches();
  [[nodiscard]] BatchRoom& room_of(std::size_t batch) { return rooms_[plan_.resident() ? batch : 0]; }
  void check_mass(const Matrix& table, double prior, const char* what) const;

  Device& device_;
  const Problem& problem_;
  Geometry geometry_;
  Tuning tuning_;
  std::vector<Shard> shards_;
  Plan plan_;
  float to_fixed_;
  Kernels kernels_;

  Buffer<float> word_topic_;
  Buffer<std::int64_t> word_sums_;
  Buffer<std::int64_t> topic_sums_;
  Buffer<float> used_columns_;
  Buffer<float> inverse_totals_;
  Buffer<std::int64_t> scores_;
  std::vector<BatchRoom> rooms_;
  std::vector<HostBatch> waiting_;  // Empty if all batches are resident.
  Event previous_sweep_;
};

}  // namespace equirun::topics
