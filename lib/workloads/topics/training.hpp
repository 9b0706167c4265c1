// The steps of training that every trainer shares.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>

#include "lib/data/store/tensor_file.hpp"
#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// The textbook algorithms, in doubles. `cvb` and `cvb0` update the words after every pair, or, to match a device, after
/// each of the blocks of documents that `block_ends` gives.
std::unique_ptr<Trainer> make_reference(const Problem& problem, std::vector<std::size_t> block_ends = {});

/// Initialises the tables. Every document is spread evenly over the topics, and a pair's share is its word's. In a fit,
/// each topic leans towards a cluster of similar documents: from noise or single documents, training often ends with two
/// themes merged in one topic and a third split over two.
void start(Trainer& trainer);

/// If they are due after `sweeps`, re-estimates the priors that are to be learned, and updates the tables with them.
void learn_priors(Trainer& trainer, std::uint32_t sweeps, Priors& priors);

/// Decides when to stop, from the training log-likelihood at every `interval`th sweep.
class Convergence {
 public:
  // Scoring costs a third of a sweep, and makes the host wait for the device.
  static constexpr std::uint32_t interval = 10;

  explicit Convergence(double tolerance) : tolerance_(tolerance) {}

  [[nodiscard]] bool reached() const { return reached_; }

  /// Ignores the scores of other sweeps, so that recording a curve does not change when training stops.
  void observe(std::uint32_t sweep, double likelihood) {
    if (sweep % interval != 0) return;
    const double earlier_gain = gain_;
    gain_ = (likelihood - likelihood_) / std::max(std::abs(likelihood), 1.0) / interval;
    likelihood_ = likelihood;
    // A gain that is small but growing means that the topics have yet to separate.
    reached_ = ++checks_ >= 3 && gain_ < tolerance_ && gain_ <= std::max(earlier_gain, tolerance_ / 100);
  }

  /// For the progress bar. Gains fall roughly as the inverse square of the sweep's number.
  [[nodiscard]] double expected_sweeps(std::uint32_t done) const {
    if (reached_) return done;
    const double estimate =
        checks_ < 2 ? 8 * interval : checks_ * interval * std::sqrt(std::max(gain_ / tolerance_, 1.0));
    return std::max<double>(estimate, done - done % interval + interval);
  }

 private:
  double tolerance_;
  double likelihood_ = 0;
  double gain_ = 0;
  std::uint32_t checks_ = 0;
  bool reached_ = false;
};

/// Every setting that affects the result. Each comes before those whose defaults depend on it, so that an error names the
/// cause.
Ranks::Facts settings_of(const Problem& problem, Math math);

/// Throws InputError unless every rank has those settings, and will stop and save at the same sweeps.
void require_same_work(const Problem& problem, Math math);

struct Score {
  std::uint32_t sweep;
  double likelihood;
};

/// The state of training, apart from the trainer's tables.
struct TrainingState {
  std::uint32_t sweeps = 0;
  Priors priors;
  std::vector<Score> scores;
};

/// The checkpoint file that the options name. Every rank makes the same calls, but only rank 0 touches the file.
class Checkpoint {
 public:
  explicit Checkpoint(Trainer& trainer);

  /// A failure leaves an older file whole.
  void save(const TrainingState& state) const;
  /// Returns false if there is no file. Throws InputError if it is damaged or was made with other settings.
  bool load(TrainingState& state) const;

 private:
  void read_state(store::TensorFile& file, TrainingState& state) const;

  Trainer& trainer_;
  const std::string& path_;
  Ranks::Facts settings_;
};

/// Starts or resumes, sweeps until the options say to stop, and gathers the result.
TopicFit train(Trainer& trainer);

/// Folds the documents into the problem's model.
TopicInference infer(Trainer& trainer);

}  // namespace equirun::topics
