#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <equirun/topics.hpp>

namespace equirun::topics {

/// Decides when to stop, and how far to extrapolate and anneal, from the training log-likelihood at every `interval`th sweep.
class Convergence {
 public:
  // Scoring costs a third of a sweep, and makes the host wait for the device.
  static constexpr std::uint32_t interval = 10;

  /// The likelihood with a single topic, and the most that all the topics could add to it.
  struct Scale {
    double unigram = 0;
    double most_gain = 0;
  };

  explicit Convergence(const TopicOptions& options, Scale scale)
      : tolerance_(options.tolerance),
        momentum_(options.momentum),
        annealed_(options.anneal.value_or(0)),
        settling_(std::max(options.learn_alpha || options.learn_beta ? 5 * interval : 0,
                           annealed_ > 0 ? annealed_ + 2 * interval : 0)),
        scale_(scale) {}

  [[nodiscard]] bool reached() const { return reached_; }

  /// The first two sweeps move away from the start, in no direction worth following.
  [[nodiscard]] float momentum(std::uint32_t done) const {
    return done < 2 ? 0 : static_cast<float>(momentum_);
  }

  /// Annealing: a short document's words hold each other in a topic, and hold less if only a part of each is counted.
  [[nodiscard]] float kept(std::uint32_t done) const {
    return done < annealed_ ? static_cast<float>(0.45 + 0.15 * done / annealed_) : 1;
  }

  /// Ignores the scores of other sweeps, so that recording a curve does not change when training stops.
  void observe(std::uint32_t sweep, double likelihood) {
    if (sweep % interval != 0) return;
    const double earlier_gain = gain_;
    gain_ = (likelihood - likelihood_) / std::max(std::abs(likelihood), 1.0) / interval;
    likelihood_ = likelihood;
    // A fall means that the extrapolation overshoots.
    if (++checks_ > 1 && sweep > settling_ && gain_ < -1e-7) momentum_ /= 2;

    // A gain that is small but growing means that the topics have yet to separate.
    const bool slow = gain_ < 0 ? -gain_ < tolerance_ / 100
                                : gain_ < tolerance_ && gain_ <= std::max(earlier_gain, tolerance_ / 100);
    const bool still = std::max(std::abs(gain_), std::abs(earlier_gain)) < tolerance_ / 10'000;
    reached_ = checks_ >= 3 && sweep >= settling_ && (still || (slow && sweep >= least_sweeps()));
  }

  /// For the progress bar. Gains fall roughly as the inverse square of the sweep's number.
  [[nodiscard]] double expected_sweeps(std::uint32_t done) const {
    if (reached_) return done;
    const double by_gain = checks_ * interval * std::sqrt(std::max(gain_ / tolerance_, 1.0));
    const double estimate = checks_ < 2 ? 5 * interval : std::max(by_gain, least_sweeps());
    return std::max<double>(estimate, done - done % interval + interval);
  }

 private:
  /// The more the topics overlap, the less a token says about its topic, and the more slowly EM moves. It then crosses
  /// long plateaus, on which the documents' shares change much and the likelihood hardly at all. In text, a token
  /// carries 15% or more of the information that it could; in counts of genes, about 6%.
  [[nodiscard]] double least_sweeps() const {
    if (scale_.most_gain == 0) return 0;
    const double slowness = 0.15 / std::max((likelihood_ - scale_.unigram) / scale_.most_gain, 0.05);
    return 3 * interval * slowness * slowness * std::min(1e-4 / tolerance_, 1.0);
  }

  double tolerance_;
  double momentum_;
  std::uint32_t annealed_;
  std::uint32_t settling_;  // Until then, new priors or annealing move the likelihood.
  Scale scale_;
  double likelihood_ = 0;
  double gain_ = 0;
  std::uint32_t checks_ = 0;
  bool reached_ = false;
};

}  // namespace equirun::topics
