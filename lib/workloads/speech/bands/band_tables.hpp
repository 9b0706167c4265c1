// The constants that kernels_cl/speech/bands/bands.cl reads.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/workloads/speech/bands/framing.hpp"

namespace equirun::audio {

struct BandTables {
  explicit BandTables(const Framing& framing);

  std::vector<float> taper;  ///< The Hamming window.
  std::vector<float> turns;  ///< For each bin k, the real and imaginary parts of exp(-2 pi i k / fft_size).
  std::vector<float>
      slopes;  ///< For each bin, its scaled weights in the band that rises and the one that falls.
  std::vector<std::uint32_t> reversed;  ///< Each bin's number with its bits in reverse.
  std::vector<std::uint32_t> edges;     ///< The first bin at or above each corner of the triangles.
};

}  // namespace equirun::audio
