// The geometry and the weights of kernels_cl/speech/bands/resample.cl.
#pragma once

#include <cstdint>
#include <vector>

namespace equirun::audio {

/// Outputs come in blocks of 16, counted from the start of the recording. A block is the product of a run of inputs
/// and a matrix, which its phase picks: where between two inputs its first output falls.
class Resampling {
 public:
  static constexpr std::uint32_t block = 16;

  Resampling(std::uint32_t from_rate, std::uint32_t to_rate);

  struct Position {
    std::int64_t first_input = 0;
    std::uint32_t phase = 0;
  };
  [[nodiscard]] Position position(std::uint64_t block_index) const;

  /// The length of a block's run of inputs.
  [[nodiscard]] std::uint32_t taps() const { return taps_; }
  [[nodiscard]] std::uint64_t outputs(std::uint64_t inputs) const;
  /// By phase, then input, then output.
  [[nodiscard]] std::vector<float> weights() const;

 private:
  std::uint32_t up_;
  std::uint32_t down_;
  std::uint32_t reach_;
  std::uint32_t taps_;
  /// All that occur, unless they would take too much memory. A block then takes the nearest.
  std::uint32_t phases_;
};

}  // namespace equirun::audio
