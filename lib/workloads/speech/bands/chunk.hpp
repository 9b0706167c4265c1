// Decodes recordings into chunks: as much sound as goes to the device at once, laid out for the kernels.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "lib/data/sound/decoder.hpp"
#include "lib/workloads/speech/bands/bands.hpp"

namespace equirun::audio {

/// A sliding window over one recording's samples.
class SampleStream {
 public:
  SampleStream(Input input, io::Warnings& warnings)
      : decoder_(std::make_unique<Decoder>(std::move(input), warnings)), rate_(decoder_->rate()) {}

  [[nodiscard]] u32 rate() const { return rate_; }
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
  u32 rate_;
  std::vector<float> samples_;
  std::int64_t first_ = 0;
};

/// Sixteen outputs of the resampler, as resample.cl reads it.
struct ResampledBlock {
  u32 first_input = 0;
  u32 phase = 0;
  u32 first_output = 0;
  u32 inside = 0;  ///< The outputs after these lie beyond the recording, and are 0.
};

/// Consecutive frames of one recording.
struct ChunkPiece {
  std::size_t recording = 0;
  std::size_t frames = 0;
  bool resampled = false;
  std::size_t first_sample = 0;  ///< In the samples, or in the outputs of the resampler.
  bool last = false;
  double seconds = 0;
};

/// Each piece has all the samples that its frames depend on, so that no result depends on where the cuts fall.
struct AudioChunk {
  std::vector<float> samples;                         ///< At their files' rates.
  std::map<u32, std::vector<ResampledBlock>> blocks;  ///< By the files' rates.
  std::size_t resampled = 0;                          ///< The number of outputs of all blocks.
  std::vector<ChunkPiece> pieces;
  std::size_t frames = 0;
};

class ChunkReader {
 public:
  /// A chunk takes about `words` of 4 bytes on the device, but holds at least one frame.
  ChunkReader(std::span<const Recording> recordings, HostContext context, io::Warnings& warnings,
              const Framing& framing, std::size_t words)
      : recordings_(recordings),
        context_(std::move(context)),
        warnings_(warnings),
        framing_(framing),
        words_(words) {}

  /// Returns false once the files are used up.
  bool next(AudioChunk& chunk);

 private:
  /// Opens several files at a time, and decodes their starts in parallel.
  SampleStream& current();
  void add_piece(SampleStream& stream, u64 most_frames, AudioChunk& chunk);
  /// Adds the resampler's blocks for a piece whose samples start at `first_input`. Returns the piece's first_sample.
  std::size_t add_blocks(const SampleStream& stream, u64 frames, std::int64_t first_input,
                         AudioChunk& chunk) const;

  static constexpr std::size_t ahead = 32;

  std::span<const Recording> recordings_;
  HostContext context_;
  io::Warnings& warnings_;
  Framing framing_;
  std::size_t words_;
  std::vector<std::unique_ptr<SampleStream>> open_{ahead};
  std::size_t index_ = 0;  ///< The current recording,
  u64 frame_ = 0;          ///< and its next frame.
};

/// A polyphase filter. Outputs come in blocks of 16, counted from the start of the recording. A block is a run of
/// inputs times the matrix of its phase, which is where its first output falls between two inputs.
class Resampling {
 public:
  static constexpr u32 block = 16;

  Resampling(u32 from_rate, u32 to_rate);

  struct Position {
    std::int64_t first_input = 0;
    u32 phase = 0;
  };
  [[nodiscard]] Position position(u64 block_index) const;

  /// The length of a block's run of inputs.
  [[nodiscard]] u32 taps() const { return taps_; }
  [[nodiscard]] u64 outputs(u64 inputs) const { return divide_up(inputs * up_, down_); }
  /// By phase, then input, then output.
  [[nodiscard]] std::vector<float> weights() const;

 private:
  u32 up_;
  u32 down_;
  u32 reach_;
  u32 taps_;
  /// All that occur, or fewer if those take too much memory. A block then takes the nearest.
  u32 phases_;
};

}  // namespace equirun::audio
