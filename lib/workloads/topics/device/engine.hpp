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
  void read(Table table, std::size_t first, Values rows) override;
  void write(Table table, std::size_t first, ConstValues rows) override;
  void start(const Start& from) override;
  void prepare(const Priors& priors) override;
  void sweep(std::uint32_t count, Step step) override;
  void finish() override { device_.finish(); }
  double log_likelihood(Part part) override;
  std::vector<double> prior_draws(Table table) override;
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] TopicRun run() const override;
  [[nodiscard]] Math math() const override { return device_.options().math; }

  // The separate steps, for a team, which all-reduces the engines' word sums before each finalize().
  virtual void set_priors(const Priors& priors);
  /// Takes the step in the word table. Each batch's documents take it when they are visited.
  virtual void begin_sweep(const Step& step);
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
  /// Likewise to draws_of(): a sum for each topic, and one for the tokens outside active sets.
  std::vector<std::int64_t> count_draws(Table table);

 protected:
  /// `demand` is for the method's own buffers, which it allocates afterwards.
  Engine(Device& device, const Problem& of, const EngineOverrides& overrides, Demand demand = {});

  [[nodiscard]] Event mark_sums() { return portion_.alone ? Event() : device_.mark(); }

  virtual void start_documents();
  /// These add to `scores_`, and to `topic_sums_`.
  virtual void score_documents(Part part, float to_fixed);
  virtual void count_document_draws();
  void advance_documents(const BatchView& batch);

  /// A row that holds `value` for each topic, and 0 in the padding.
  Buffer<std::byte> make_row(double value);
  [[nodiscard]] FinalizeArguments word_part(std::size_t part);
  void finalize_words(bool keep_sums);
  void invert_totals() { kernels_.topic_invert(topic_sums_, used_, totals_, inverse_totals_, beta_total()); }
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
  Step step_;

  WordTable words_;
  WordTable word_sums_;
  WordTable pseudo_counts_;
  WordTable previous_words_;
  Buffer<std::byte> topic_sums_;
  Buffer<std::byte> used_;
  Buffer<std::byte> totals_;
  Buffer<std::byte> inverse_totals_;
  Buffer<std::byte> alpha_;
  Buffer<std::byte> beta_;
  Buffer<std::int64_t> scores_;
  Batches batches_;

 private:
  /// How a table lies on the device.
  struct Format;

  [[nodiscard]] Format format_of(Table table) const;
  template <class Value>
  std::span<const std::byte> pad(std::span<const Value> rows, const Format& format);
  template <class Bytes, class Copy>
  void copy_rows(Table table, std::size_t first, Bytes bytes, const Copy& copy);
  /// Uploads `values` in pieces, and calls launch(first, piece) for each.
  template <class Value, class Launch>
  void upload_in_pieces(std::span<const Value> values, const Launch& launch);

  // The priors before this sweep's, if it has new ones.
  Buffer<std::byte> earlier_alpha_;
  Buffer<std::byte> earlier_beta_;
  Buffer<std::byte> upload_;
  PageVector<std::byte> padded_;
  Event previous_step_;
};

/// The size of the sums that a team exchanges after a block.
std::uint64_t sum_bytes(const Problem& problem);
/// Wraps on overflow as the kernels do. Only a forged checkpoint can cause that.
std::int64_t total_score(std::span<const std::int64_t> scores);
/// The log-likelihood, from the total of all the engines' scores.
double likelihood_of(const Problem& problem, const Priors& priors, Part part, std::int64_t score);

/// Trainer::prior_draws, from the total of all the engines' counts.
std::vector<double> draws_of(const Problem& problem, const Priors& priors,
                             std::span<const std::int64_t> counts);

/// The engine for the problem's method.
std::unique_ptr<Engine> make_engine(Device& device, const Problem& problem,
                                    const EngineOverrides& overrides = {});

std::unique_ptr<Engine> make_sparse_engine(Device& device, const Problem& problem,
                                           const EngineOverrides& overrides);
std::unique_ptr<Engine> make_active_engine(Device& device, const Problem& problem,
                                           const EngineOverrides& overrides);
std::unique_ptr<Engine> make_collapsed_engine(Device& device, const Problem& problem,
                                              const EngineOverrides& overrides);
std::unique_ptr<Engine> make_dense_engine(Device& device, const Problem& problem,
                                          const EngineOverrides& overrides);

/// Gives each device of the team some of every block's shards, and all the word tables.
std::unique_ptr<Trainer> make_split_engine(Team& team, const Problem& problem,
                                           const EngineOverrides& overrides = {});

}  // namespace equirun::topics
