#pragma once

#include <memory>
#include <optional>

#include "lib/base/stop.hpp"
#include "lib/workloads/topics/device/kernels.hpp"
#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// For tests and benchmarks, but for the last.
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
  void take_up(const Priors& priors) override;
  void sweep(std::uint32_t count) override;
  void finish() override { device_.finish(); }
  double log_likelihood(Part part) override;
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] TopicRun run() const override;
  [[nodiscard]] Math math() const override { return device_.options().math; }

  // The steps of those, for an engine that has a portion. Its word sums are added to the others' before it settles.
  void set_priors(const Priors& priors);
  /// Makes the sums anew from the stored shares, if the method has any. Like the next, it gives an event after which
  /// they stand, unless the engine is alone.
  virtual Event recount() { return {}; }
  virtual Event visit_block(std::size_t block) = 0;
  [[nodiscard]] virtual std::vector<Out<std::int64_t>> sums() const { return word_sums_.as_sums(); }
  /// Turns the word sums into the word table and its totals.
  virtual void settle() { settle_words(false); }
  /// Staying one step ahead keeps the device busy, the queue short, the progress bar true and a stop prompt.
  void keep_pace() {
    std::exchange(previous_step_, device_.mark()).wait();
    check_stop();
  }
  /// For likelihood_of.
  std::int64_t score(Part part);

 protected:
  /// `demand` is for the method's own buffers, which it allocates afterwards.
  Engine(Device& device, const Problem& of, const EngineOverrides& overrides, Demand demand = {});

  [[nodiscard]] Event mark_sums() { return portion_.alone ? Event() : device_.mark(); }

  /// A row that holds `values`, and then padding.
  Buffer<std::byte> make_row(std::span<const double> values, double padding);
  void settle_words(bool keep_sums);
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
  WordTable base_;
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

/// What the engines of a team exchange after a block.
std::uint64_t sum_bytes(const Problem& problem);
/// It wraps as the kernels do, which only a forged checkpoint brings about.
std::int64_t total_score(std::span<const std::int64_t> scores);
/// The log-likelihood, from the total of their scores.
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

}  // namespace equirun::topics
