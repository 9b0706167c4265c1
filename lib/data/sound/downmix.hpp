// Several channels as one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace equirun::audio {

/// The mean of the channels, but one in opposite phase is inverted first, and one that has been nearly silent
/// so far does not count towards the divisor. So copies of one sound give that sound, to the bit.
class Downmix {
 public:
  /// Signs and divisor are settled anew for each block. Only the last may be shorter.
  static constexpr std::size_t block = 4096;

  explicit Downmix(std::size_t channels) : channels_(channels) {}

  /// `interleaved` holds a sample of each channel for each of `mono`.
  void mix(std::span<const float> interleaved, std::span<float> mono);

 private:
  struct Channel {
    double sign = 1;
    double total_energy = 0;
    // Sums that fade from block to block. The others are the channels before this one, as they are mixed.
    double energy = 0;
    double others_energy = 0;
    double covariance = 0;
  };

  void observe(std::span<const float> interleaved);
  [[nodiscard]] double gain() const;

  std::vector<Channel> channels_;
};

}  // namespace equirun::audio
