// Decodes recordings a part at a time, and lays out for the kernels as much sound as goes to the device at once.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "lib/data/sound/decoder.hpp"
#include "lib/workloads/speech/bands/framing.hpp"

namespace equirun::audio {

/// A sliding window over one recording's samples.
class Feed {
 public:
  Feed(const Recording& recording, io::Warnings& warnings)
      : decoder_(std::make_unique<Decoder>(Input(recording), warnings)), rate_(decoder_->rate()) {}

  [[nodiscard]] std::uint32_t rate() const { return rate_; }
  [[nodiscard]] bool ended() const { return !decoder_; }
  /// The number of samples so far.
  [[nodiscard]] std::int64_t decoded() const { return first_ + static_cast<std::int64_t>(samples_.size()); }

  /// Decodes at least as far as `end`, unless the recording stops before.
  void fill(std::int64_t end);
  /// Appends the samples from `first` up to `end`, with zeros beyond the recording's ends.
  void copy(std::int64_t first, std::int64_t end, std::vector<float>& to) const;
  /// Says that no sample before `first` will be copied again.
  void release(std::int64_t first);

 private:
  std::unique_ptr<Decoder> decoder_;
  std::uint32_t rate_;
  std::vector<float> samples_;
  std::int64_t first_ = 0;
};

/// Hands out the feeds of many files in order. It decodes the starts of the next few side by side.
class Feeds {
 public:
  Feeds(std::span<const Recording> recordings, unsigned threads, io::Warnings& warnings)
      : recordings_(recordings), threads_(threads), warnings_(warnings) {}

  [[nodiscard]] bool done() const { return index_ == recordings_.size(); }
  [[nodiscard]] std::size_t index() const { return index_; }
  Feed& current();
  void advance();

 private:
  static constexpr std::size_t ahead = 32;

  std::span<const Recording> recordings_;
  unsigned threads_;
  io::Warnings& warnings_;
  std::size_t index_ = 0;
  std::vector<std::unique_ptr<Feed>> open_{ahead};
};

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

/// Each piece has all the samples that its frames depend on, so that no result depends on where the cuts fall.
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
