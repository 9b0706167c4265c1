#include "lib/workloads/speech/bands/feed.hpp"

#include <algorithm>

#include "lib/base/parallel.hpp"

namespace equirun::audio {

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
  // Moving the rest to the front pays once that is the shorter part.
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

}  // namespace equirun::audio
