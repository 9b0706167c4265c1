#include "lib/workloads/speech/bands/load.hpp"

#include <algorithm>

#include "lib/base/parallel.hpp"
#include "lib/workloads/speech/bands/resampling.hpp"

namespace equirun::audio {
namespace {

constexpr std::int64_t block_outputs = Resampling::block;

/// A frame's energies, and the index of its first sample.
constexpr std::size_t words_per_frame = FeatureSettings::bands + 1;

/// The resampler's outputs, with the descriptions of their blocks.
std::size_t words_of_outputs(std::size_t outputs) {
  return outputs + outputs / Resampling::block * (sizeof(ResampledBlock) / 4);
}

/// The samples of a file that its resampled ones from `first` up to `end` depend on.
std::pair<std::int64_t, std::int64_t> inputs_of(const Resampling& resampling, std::int64_t first,
                                                std::int64_t end) {
  return {resampling.position(std::max<std::int64_t>(first, 0) / block_outputs).first_input,
          resampling.position((end - 1) / block_outputs).first_input + resampling.taps()};
}

}  // namespace

void Feed::fill(std::int64_t end) {
  while (decoder_ && decoded() < end) {
    if (!decoder_->read(samples_)) decoder_.reset();
  }
}

void Feed::copy(std::int64_t first, std::int64_t end, std::vector<float>& to) const {
  const std::size_t size = to.size() + (end - first);
  const std::int64_t from = std::clamp(first, first_, decoded());
  const std::int64_t until = std::clamp(end, from, decoded());
  if (first < 0) to.resize(to.size() - first);
  to.insert(to.end(), samples_.begin() + (from - first_), samples_.begin() + (until - first_));
  to.resize(size);
}

void Feed::release(std::int64_t first) {
  // Erases only when at least half can go, so that the cost of moving the rest stays linear.
  if (first > decoded() || first - first_ < decoded() - first) return;
  samples_.erase(samples_.begin(), samples_.begin() + (first - first_));
  first_ = first;
}

Feed& Feeds::current() {
  constexpr std::int64_t start_samples = 1 << 19;
  if (!open_[index_ % ahead]) {
    const std::size_t count = std::min(ahead, recordings_.size() - index_);
    parallel_for(count, threads_, [&](std::size_t offset, unsigned /*worker*/) {
      open_[offset] = std::make_unique<Feed>(recordings_[index_ + offset], warnings_);
      if (count > 1) open_[offset]->fill(start_samples);
    });
  }
  return *open_[index_ % ahead];
}

void Feeds::advance() {
  open_[index_++ % ahead].reset();
}

bool Loader::next(Load& load) {
  load.samples.clear();
  load.blocks.clear();
  load.pieces.clear();
  load.resampled = load.frames = 0;
  while (!feeds_.done()) {
    Feed& feed = feeds_.current();
    const std::size_t used =
        load.samples.size() + words_of_outputs(load.resampled) + load.frames * words_per_frame;
    const std::size_t each = divide_up(feed.rate(), FeatureSettings::frames_per_second) + words_per_frame +
                             (feed.rate() == framing_.rate ? 0 : words_of_outputs(framing_.hop));
    const std::size_t room = (words_ - std::min(words_, used)) / each;
    if (room == 0 && !load.pieces.empty()) break;
    add_piece(feed, std::max<std::size_t>(room, 1), load);
    if (!load.pieces.back().last) break;
    feeds_.advance();
    frame_ = 0;
  }
  return !load.pieces.empty();
}

void Loader::add_piece(Feed& feed, std::uint64_t most_frames, Load& load) {
  const bool resampled = feed.rate() != framing_.rate;
  const auto inputs = [&](std::uint64_t frames) {
    const std::int64_t first = framing_.start(frame_);
    const std::int64_t end = framing_.start(frame_ + frames - 1) + framing_.window;
    return resampled ? inputs_of({feed.rate(), framing_.rate}, first, end) : std::pair(first, end);
  };
  // A window reaches into the next frame's time, so a recording that fills them all has another frame.
  feed.fill(inputs(most_frames).second);
  const std::uint64_t left = frames_of(feed.decoded(), feed.rate()) - frame_;
  LoadedPiece piece{feeds_.index(), std::min(most_frames, left), resampled, load.samples.size()};
  piece.last = piece.frames == left;
  if (piece.last) piece.seconds = static_cast<double>(feed.decoded()) / feed.rate();

  const auto [first, end] = inputs(piece.frames);
  if (resampled) piece.first_sample = add_blocks(feed, piece.frames, first, load);
  feed.copy(first, end, load.samples);
  load.pieces.push_back(piece);
  load.frames += piece.frames;
  frame_ += piece.frames;
  if (!piece.last) feed.release(inputs(1).first);
}

std::size_t Loader::add_blocks(const Feed& feed, std::uint64_t frames, std::int64_t first_input,
                               Load& load) const {
  const Resampling resampling(feed.rate(), framing_.rate);
  const auto outputs = static_cast<std::int64_t>(resampling.outputs(feed.decoded()));
  const std::int64_t first = framing_.start(frame_);
  const std::int64_t end = framing_.start(frame_ + frames - 1) + framing_.window;
  const std::int64_t into_block = first & (block_outputs - 1);
  const std::size_t first_sample = load.resampled + into_block;

  std::vector<ResampledBlock>& blocks = load.blocks[feed.rate()];
  for (std::int64_t output = first - into_block; output < end; output += block_outputs) {
    const Resampling::Position position =
        resampling.position(std::max<std::int64_t>(output, 0) / block_outputs);
    const std::int64_t inside = output < 0 ? 0 : std::clamp<std::int64_t>(outputs - output, 0, block_outputs);
    blocks.push_back({narrow<std::uint32_t>(load.samples.size() + (position.first_input - first_input)),
                      position.phase, narrow<std::uint32_t>(load.resampled), narrow<std::uint32_t>(inside)});
    load.resampled += block_outputs;
  }
  return first_sample;
}

}  // namespace equirun::audio
