// Recordings as windows that move over their samples.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lib/data/sound/decoder.hpp"

namespace equirun::audio {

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

}  // namespace equirun::audio
