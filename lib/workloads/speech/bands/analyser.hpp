// The kernels of kernels_cl/speech/bands, and the device memory that they work in.
#pragma once

#include <map>

#include "lib/compute/primitives/launcher.hpp"
#include "lib/compute/source.hpp"
#include "lib/workloads/speech/bands/chunk.hpp"

namespace equirun::audio {

/// `group_size` is 1 in the cpu shape.
Source resample_source(const KernelTarget& target, std::size_t group_size);
Source bands_source(const KernelTarget& target, std::size_t group_size, const Framing& framing);

class Analyser {
 public:
  Analyser(Device& device, const Framing& framing);

  /// Queues the work. The view holds the energies of the chunk's frames, until the next call.
  View<const float> analyse(const AudioChunk& chunk);
  /// Only resamples. The view holds the samples at the model's rate, and first_sample() locates a piece in it.
  View<const float> resample(const AudioChunk& chunk);
  static std::size_t first_sample(const AudioChunk& chunk, const ChunkPiece& piece);

 private:
  using Resample = Kernel<u32, In<ResampledBlock>, u32, In<float>, u32, Out<float>>;
  using Bands = Kernel<In<float>, In<u32>, In<float>, In<float>, In<float>, In<u32>, In<u32>, Out<float>>;

  View<const float> weights_for(u32 rate);

  Device& device_;
  Framing framing_;
  std::size_t group_size_;
  std::optional<Resample> resample_;
  std::optional<Bands> bands_;
  Buffer<float> taper_;     // The Hamming window.
  Buffer<float> twiddles_;  // For each bin k, the real and imaginary parts of exp(-2 pi i k / fft_size).
  Buffer<float> slopes_;    // For each bin, its scaled weights in the rising band and the falling one.
  Buffer<u32> reversed_;    // The bit-reversal permutation.
  Buffer<u32> edges_;       // The first bin at or above each corner of the triangles.
  primitives::Scratch sound_, blocks_, weights_, starts_, energies_;
  std::map<u32, std::vector<float>> weights_by_rate_;
  u32 rate_on_device_ = 0;
};

}  // namespace equirun::audio
