#include "lib/study/duel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/base/stopwatch.hpp"
#include "lib/study/measure.hpp"
#include "lib/study/statistics.hpp"

namespace equirun::bench {

namespace {

DeviceOptions with_tuning(DeviceOptions options, const TunedSettings& settings) {
  options.tuning = settings;
  return options;
}

std::string digest_of_run(Job& job) {
  job.reset();
  job.run();
  return job.digest();
}

}  // namespace

Referee::Player::Player(const Referee& referee, const TunedSettings& settings, const Input& input)
    : device(referee.info_, with_tuning(referee.options_, settings)), job(input.open(device)) {}

Referee::Referee(DeviceInfo info, DeviceOptions options, std::function<bool()> out_of_time)
    : info_(std::move(info)), options_(std::move(options)), out_of_time_(std::move(out_of_time)) {}

const Input& Referee::input(const Case& of, Size size) {
  Input& known = inputs_[{&of, size}];
  if (!known.open) known = of.generate(size);
  return known;
}

Duel Referee::operator()(const Case& of, Size size, const TunedSettings& holder,
                         const TunedSettings& challenger) {
  const Input& data = input(of, size);
  const std::string_view expected = by_size(size, of.digests);
  if (held_ != &data || holder_->device.tuning() != holder) {
    held_ = nullptr;
    holder_.reset();
    holder_ = std::make_unique<Player>(*this, holder, data);
    if (const std::string digest = digest_of_run(*holder_->job); digest != expected) {
      throw DeviceError(fmt::format("{} has digest {}, not {}, so nothing can be tuned; try 'equirun check'",
                                    of.name, digest, expected));
    }
    held_ = &data;
  }

  try {
    Player other(*this, challenger, data);
    if (digest_of_run(*other.job) != expected)
      return {.rejection = fmt::format("it changes the digest of {}", of.name)};
    const auto time = [](Player& player) {
      player.job->rewind();
      return timed_run(player.device, *player.job);
    };
    constexpr std::size_t least_turns = 3, most_turns = 25;
    constexpr double seconds = 0.6, hopeless = 1.5;
    std::vector<double> ratios;
    const Stopwatch spent;
    while (ratios.size() < least_turns ||
           (ratios.size() < most_turns && spent.seconds() < seconds && !out_of_time_())) {
      // In this order, each pays once for drift and once for a GPU's change of context.
      const double before = time(*holder_);
      const double both = time(other) + time(other);
      ratios.push_back(both / (before + time(*holder_)));
      if (std::ranges::min(ratios) > hopeless) break;
    }
    // The standard error of a median is a quarter more than a mean's.
    return {median(ratios), 2 * 1.25 * spread(ratios) / std::sqrt(static_cast<double>(ratios.size()))};
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    return {.rejection = std::string(message.substr(0, message.find('\n')))};
  }
}

}  // namespace equirun::bench
