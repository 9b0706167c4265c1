#pragma once

#include <equirun/team.hpp>
#include <memory>
#include <optional>

#include "lib/base/stop.hpp"
#include "lib/workloads/topics/device/kernels.hpp"
#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// A team sets `portion`. The others are for tests and benchmarks.
struct EngineOverrides {
  std::optional<Tuning> tuning;
  // Unlike the tuning, these change the bits.
  std::size_t shards = 0;
  std::size_t blocks = 0;
  std::optional<Portion> portion;  ///< By default, everything.
};

/// Throws DeviceError if the device lacks what the options need.
Variant choose_variant(const Device& device, const Problem& problem, const std::optional<Tuning>& forced);

/// What the methods share on a device. The word tables stay there, and so do as many batches as fit.
class Engine : public Trainer {
 public:
  void read(Table table, std::size_t first, std::span<double> rows) override;
  void write(Table table, std::size_t first, std::span<const double> rows) override;
  void prepare(const Priors& priors) override;
  void sweep(std::uint32_t count) override;
  void finish() override { device_.finish(); }
  double log_likelihood(Part part) override;
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] TopicRun run() const override;
  [[nodiscard]] Math math() const override { return device_.options().math; }

  // The separate steps, for a team, which all-reduces the engines' word sums before each finalize().
  void set_priors(const Priors& priors);
  /// Recomputes the word sums from the stored shares, if the method has any. In a team, this and visit_block return the
  /// event after which the sums are complete.
  virtual Event recount() { return {}; }
  virtual Event visit_block(std::size_t block) = 0;
  [[nodiscard]] virtual std::vector<Out<std::int64_t>> sums() const { return word_sums_.as_sums(); }
  /// Turns the word sums into the word table and its totals.
  virtual void finalize() { finalize_words(false); }
  /// Waits for the previous step. Staying just one ahead keeps the device busy, yet progress and stopping prompt.
  void throttle() {
    std::exchange(previous_step_, device_.mark()).wait();
    check_stop();
  }
  /// This engine's fixed-point contribution to likelihood_of().
  std::int64_t score(Part part);

 protected:
  /// `demand` is for the method's own buffers, which it allocates afterwards.
  Engine(Device& device, const Problem& of, const EngineOverrides& overrides, Demand demand = {});

  [[nodiscard]] Event mark_sums() { return portion_.alone ? Event() : device_.mark(); }

  /// A row that holds `value` for each topic, and 0 in the padding.
  Buffer<std::byte> make_row(double value);
  void finalize_words(bool keep_sums);
  [[nodiscard]] float beta_total() const {
    return static_cast<float>(priors_.beta * static_cast<double>(problem.words()));
  }

  Device& device_;
  const Geometry geometry_;
  const Variant variant_;
  const Portion portion_;
  const Plan plan_;
  const float to_fixed_;
  const Kernels kernels_;
  Priors priors_;

  WordTable words_;
  WordTable word_sums_;
  WordTable pseudo_counts_;
  Buffer<std::byte> topic_sums_;
  Buffer<std::byte> used_;
  Buffer<std::byte> totals_;
  Buffer<std::byte> inverse_totals_;
  Buffer<std::byte> alpha_;
  Buffer<std::byte> beta_;
  Buffer<std::int64_t> scores_;
  Batches batches_;

 private:
  template <class Value>
  std::span<const std::byte> pad(std::span<const Value> rows, double padding);

  PageVector<std::byte> padded_;
  Event previous_step_;
};

/// The size of the sums that a team exchanges after a block.
std::uint64_t sum_bytes(const Problem& problem);
/// Wraps on overflow as the kernels do. Only a forged checkpoint can cause that.
std::int64_t total_score(std::span<const std::int64_t> scores);
/// The log-likelihood, from the total of all the engines' scores.
double likelihood_of(const Problem& problem, const Priors& priors, Part part, std::int64_t score);

/// The engine for the problem's method.
std::unique_ptr<Engine> make_engine(Device& device, const Problem& problem,
                                    const EngineOverrides& overrides = {});

std::unique_ptr<Engine> make_sparse_engine(Device& device, const Problem& problem,
                                           const EngineOverrides& overrides);
std::unique_ptr<Engine> make_collapsed_engine(Device& device, const Problem& problem,
                                              const EngineOverrides& overrides);
std::unique_ptr<Engine> make_dense_engine(Device& device, const Problem& problem,
                                          const EngineOverrides& overrides);

/// Gives each device of the team some of every block's shards, and all the word tables.
std::unique_ptr<Trainer> make_split_engine(Team& team, const Problem& problem,
                                           const EngineOverrides& overrides = {});

}  // namespace equirun::topics
