#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace equirun::topics {

/// Decides when to stop, from the training log-likelihood at every `interval`th sweep.
class Convergence {
 public:
  // Scoring costs a third of a sweep, and makes the host wait for the device.
  static constexpr std::uint32_t interval = 10;

  explicit Convergence(double tolerance) : tolerance_(tolerance) {}

  [[nodiscard]] bool reached() const { return reached_; }

  /// Other sweeps' scores are passed over, so that taking more of them changes nothing.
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

}  // namespace equirun::topics
