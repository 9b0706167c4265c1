// As much sound as goes to the device at once, laid out for the kernels.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "lib/workloads/speech/bands/feed.hpp"
#include "lib/workloads/speech/bands/framing.hpp"

namespace equirun::audio {

/// Sixteen outputs of the resampler, as resample.cl reads it.
struct ResampledBlock {
  std::uint32_t first_input = 0;
  std::uint32_t phase = 0;
  std::uint32_t first_output = 0;
  std::uint32_t inside = 0;  ///< The outputs after these lie beyond the recording, and are 0.
};

/// Consecutive frames of one recording.
struct LoadedPiece {
  std::size_t recording = 0;
  std::size_t frames = 0;
  bool resampled = false;
  std::size_t first_sample = 0;  ///< Of the first frame, among the samples or the resampler's outputs.
  bool last = false;
  double seconds = 0;
};

/// Each piece has all the samples that its frames depend on, so that the cuts leave no trace.
struct Load {
  std::vector<float> samples;                                   ///< At their files' rates.
  std::map<std::uint32_t, std::vector<ResampledBlock>> blocks;  ///< By the files' rates.
  std::size_t resampled = 0;                                    ///< The number of their outputs.
  std::vector<LoadedPiece> pieces;
  std::size_t frames = 0;
};

class Loader {
 public:
  /// A load takes about `words` of 4 bytes on the device, or what one frame needs if that is more.
  Loader(Feeds& feeds, const Framing& framing, std::size_t words)
      : feeds_(feeds), framing_(framing), words_(words) {}

  /// Returns false once the files are used up.
  bool next(Load& load);

 private:
  void add_piece(Feed& feed, std::uint64_t most_frames, Load& load);
  /// For a piece whose samples are about to be added, from `first_input` on. Returns its first_sample.
  std::size_t add_blocks(const Feed& feed, std::uint64_t frames, std::int64_t first_input, Load& load) const;

  Feeds& feeds_;
  Framing framing_;
  std::size_t words_;
  std::uint64_t frame_ = 0;  ///< The next of the current recording.
};

}  // namespace equirun::audio
