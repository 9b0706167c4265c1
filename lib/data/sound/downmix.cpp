#include "lib/data/sound/downmix.hpp"

#include <algorithm>
#include <array>

#include "lib/base/arithmetic.hpp"

namespace equirun::audio {

void Downmix::observe(std::span<const float> interleaved) {
  constexpr std::size_t stride = 13;  // A correlation needs few of the samples.
  constexpr double fading = 0.75;
  // Unrelated channels must not flip to and fro, since each flip is a click.
  constexpr double opposed = 0.4;

  const std::size_t width = channels_.size();
  const std::size_t count = divide_up(interleaved.size() / width, stride);
  std::array<double, divide_up(block, stride)> others{};
  for (std::size_t index = 0; index < width; ++index) {
    const auto sample = [&](std::size_t at) -> double { return interleaved[at * stride * width + index]; };
    double mean = 0;
    for (std::size_t at = 0; at < count; ++at) mean += sample(at);
    mean /= static_cast<double>(count);

    double energy = 0;
    double others_energy = 0;
    double covariance = 0;
    for (std::size_t at = 0; at < count; ++at) {
      const double value = sample(at) - mean;
      energy += value * value;
      others_energy += others[at] * others[at];
      covariance += value * others[at];
    }
    Channel& channel = channels_[index];
    channel.total_energy += energy;
    channel.energy = fading * channel.energy + energy;
    channel.others_energy = fading * channel.others_energy + others_energy;
    channel.covariance = fading * channel.covariance + covariance;
    if (channel.covariance * channel.covariance > opposed * opposed * channel.energy * channel.others_energy)
      channel.sign = channel.covariance < 0 ? -1 : 1;
    for (std::size_t at = 0; at < count; ++at) others[at] += channel.sign * (sample(at) - mean);
  }
}

double Downmix::gain() const {
  constexpr double silent = 1e-3;
  double loudest = 0;
  for (const Channel& channel : channels_) loudest = std::max(loudest, channel.total_energy);
  double live = 0;
  for (const Channel& channel : channels_) live += channel.total_energy >= silent * loudest ? 1 : 0;
  return 1 / live;
}

void Downmix::mix(std::span<const float> interleaved, std::span<float> mono) {
  observe(interleaved);
  const std::size_t width = channels_.size();
  const double scale = gain();
  if (width == 2) {  // The usual case, in a form that the compiler vectorises.
    const auto left = static_cast<float>(scale);
    const auto right = static_cast<float>(scale * channels_[1].sign);
    for (std::size_t at = 0; at < mono.size(); ++at)
      mono[at] = left * interleaved[2 * at] + right * interleaved[2 * at + 1];
    return;
  }
  for (std::size_t at = 0; at < mono.size(); ++at) {
    double sum = 0;
    for (std::size_t index = 0; index < width; ++index)
      sum += channels_[index].sign * interleaved[at * width + index];
    mono[at] = static_cast<float>(sum * scale);
  }
}

}  // namespace equirun::audio
