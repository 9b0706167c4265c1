#include "lib/workloads/speech/bands/chunk.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/parallel.hpp"

namespace equirun::audio {

namespace {

constexpr std::int64_t block_outputs = Resampling::block;

/// A frame's energies, and the index of its first sample.
constexpr std::size_t words_per_frame = FeatureSettings::bands + 1;

/// The resampler's outputs, with the descriptions of their blocks.
std::size_t words_of_outputs(std::size_t outputs) {
  return outputs + outputs / Resampling::block * (sizeof(ResampledBlock) / 4);
}

/// The range of input samples that the resampled ones [first, end) depend on.
std::pair<std::int64_t, std::int64_t> inputs_of(const Resampling& resampling, std::int64_t first,
                                                std::int64_t end) {
  return {resampling.position(std::max<std::int64_t>(first, 0) / block_outputs).first_input,
          resampling.position((end - 1) / block_outputs).first_input + resampling.taps()};
}

constexpr u32 max_weights = 1 << 20;

/// The Bessel function I0 at the root of `square`, which is at most kaiser_beta^2.
double bessel_of_root(double square) {
  double series = 1;
  for (int n = 20; n > 0; --n) series = 1 + series * (square / (4 * n * n));
  return series;
}

}  // namespace

void SampleStream::fill(std::int64_t end) {
  while (decoder_ && decoded() < end) {
    if (!decoder_->read(samples_)) decoder_.reset();
  }
}

void SampleStream::copy(std::int64_t first, std::int64_t end, std::vector<float>& to) const {
  const std::size_t size = to.size() + (end - first);
  const std::int64_t from = std::clamp(first, first_, decoded());
  const std::int64_t until = std::clamp(end, from, decoded());
  if (first < 0) to.resize(to.size() - first);
  to.insert(to.end(), samples_.begin() + (from - first_), samples_.begin() + (until - first_));
  to.resize(size);
}

void SampleStream::release(std::int64_t first) {
  // Erases only when at least half can go, so that the cost of moving the rest stays linear.
  if (first > decoded() || first - first_ < decoded() - first) return;
  samples_.erase(samples_.begin(), samples_.begin() + (first - first_));
  first_ = first;
}

SampleStream& ChunkReader::current() {
  constexpr std::int64_t start_samples = 1 << 19;
  if (!open_[index_ % ahead]) {
    const std::size_t count = std::min(ahead, recordings_.size() - index_);
    parallel_for(count, context_.threads, [&](std::size_t offset, unsigned /*worker*/) {
      open_[offset] =
          std::make_unique<SampleStream>(Input(recordings_[index_ + offset], context_.scratch), warnings_);
      if (count > 1) open_[offset]->fill(start_samples);
    });
  }
  return *open_[index_ % ahead];
}

bool ChunkReader::next(AudioChunk& chunk) {
  chunk.samples.clear();
  chunk.blocks.clear();
  chunk.pieces.clear();
  chunk.resampled = chunk.frames = 0;
  while (index_ < recordings_.size()) {
    SampleStream& stream = current();
    const std::size_t used =
        chunk.samples.size() + words_of_outputs(chunk.resampled) + chunk.frames * words_per_frame;
    const std::size_t each = divide_up(stream.rate(), FeatureSettings::frames_per_second) + words_per_frame +
                             (stream.rate() == framing_.rate ? 0 : words_of_outputs(framing_.hop));
    const std::size_t room = (words_ - std::min(words_, used)) / each;
    if (room == 0 && !chunk.pieces.empty()) break;
    add_piece(stream, std::max<std::size_t>(room, 1), chunk);
    if (!chunk.pieces.back().last) break;
    open_[index_++ % ahead].reset();
    frame_ = 0;
  }
  return !chunk.pieces.empty();
}

void ChunkReader::add_piece(SampleStream& stream, u64 most_frames, AudioChunk& chunk) {
  const bool resampled = stream.rate() != framing_.rate;
  const auto inputs = [&](u64 frames) {
    const std::int64_t first = framing_.start(frame_);
    const std::int64_t end = framing_.start(frame_ + frames - 1) + framing_.window;
    return resampled ? inputs_of({stream.rate(), framing_.rate}, first, end) : std::pair(first, end);
  };
  // A window overlaps the next frame, so if the recording goes on, this decodes into that frame and `left` counts it.
  stream.fill(inputs(most_frames).second);
  const u64 left = frames_of(stream.decoded(), stream.rate()) - frame_;
  ChunkPiece piece{index_, std::min(most_frames, left), resampled, chunk.samples.size()};
  piece.last = piece.frames == left;
  if (piece.last) piece.seconds = static_cast<double>(stream.decoded()) / stream.rate();

  const auto [first, end] = inputs(piece.frames);
  if (resampled) piece.first_sample = add_blocks(stream, piece.frames, first, chunk);
  stream.copy(first, end, chunk.samples);
  chunk.pieces.push_back(piece);
  chunk.frames += piece.frames;
  frame_ += piece.frames;
  if (!piece.last) stream.release(inputs(1).first);
}

std::size_t ChunkReader::add_blocks(const SampleStream& stream, u64 frames, std::int64_t first_input,
                                    AudioChunk& chunk) const {
  const Resampling resampling(stream.rate(), framing_.rate);
  const auto outputs = static_cast<std::int64_t>(resampling.outputs(stream.decoded()));
  const std::int64_t first = framing_.start(frame_);
  const std::int64_t end = framing_.start(frame_ + frames - 1) + framing_.window;
  const std::int64_t into_block = first & (block_outputs - 1);
  const std::size_t first_sample = chunk.resampled + into_block;

  std::vector<ResampledBlock>& blocks = chunk.blocks[stream.rate()];
  for (std::int64_t output = first - into_block; output < end; output += block_outputs) {
    const Resampling::Position position =
        resampling.position(std::max<std::int64_t>(output, 0) / block_outputs);
    const std::int64_t inside = output < 0 ? 0 : std::clamp<std::int64_t>(outputs - output, 0, block_outputs);
    blocks.push_back({narrow<u32>(chunk.samples.size() + (position.first_input - first_input)),
                      position.phase, narrow<u32>(chunk.resampled), narrow<u32>(inside)});
    chunk.resampled += block_outputs;
  }
  return first_sample;
}

Resampling::Resampling(u32 from_rate, u32 to_rate)
    : up_(to_rate / std::gcd(from_rate, to_rate)),
      down_(from_rate / std::gcd(from_rate, to_rate)),
      reach_(narrow<u32>(divide_up(sinc_zeros * std::max(up_, down_), up_))),
      taps_(narrow<u32>(2 * reach_ + divide_up((block - 1) * down_, up_) + 1)),
      phases_(std::min(up_ / std::gcd(up_, block), max_weights / (taps_ * block))) {}

Resampling::Position Resampling::position(u64 block_index) const {
  const u64 exact = block_index * block * down_;
  const auto phase = narrow<u32>((exact % up_ * phases_ + up_ / 2) / up_);
  const std::int64_t first_input = static_cast<std::int64_t>(exact / up_) - reach_;
  return phase == phases_ ? Position{first_input + 1, 0} : Position{first_input, phase};
}

std::vector<float> Resampling::weights() const {
  const double lower_rate = std::min(1.0, 1.0 * up_ / down_);
  const double peak = bessel_of_root(kaiser_beta * kaiser_beta);
  const auto weight = [&](double distance) {
    const double x = distance * lower_rate;
    const double inside = 1 - x * x / (sinc_zeros * sinc_zeros);
    if (inside <= 0) return 0.0;
    const double sinc = x == 0 ? 1 : sin_pi(x) / (std::numbers::pi * x);
    return lower_rate * sinc * bessel_of_root(kaiser_beta * kaiser_beta * inside) / peak;
  };
  std::vector<float> table;
  table.reserve(std::size_t{phases_} * taps_ * block);
  for (u32 phase = 0; phase < phases_; ++phase) {
    for (u32 tap = 0; tap < taps_; ++tap) {
      for (u32 output = 0; output < block; ++output) {
        const double place = 1.0 * phase / phases_ + 1.0 * output * down_ / up_;
        table.push_back(static_cast<float>(weight(place + reach_ - tap)));
      }
    }
  }
  return table;
}

}  // namespace equirun::audio
