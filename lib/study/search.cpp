#include "lib/study/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/base/arithmetic.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/study/measure.hpp"

namespace equirun::bench {

namespace {

/// A smaller gain is within a machine's drift, and not worth leaving the default for.
constexpr double least_gain = 0.03;

/// The paired timings of one value, over several cases.
struct Round {
  void add(const PairedTiming& timing) {
    log_ratios += std::log(timing.ratio);
    variances += timing.noise * timing.noise;
    ++count;
  }
  [[nodiscard]] double ratio() const { return std::exp(log_ratios / count); }
  [[nodiscard]] bool is_gain() const {
    return ratio() < 1 - std::max(least_gain, std::sqrt(variances) / count);
  }

  double log_ratios = 0;
  double variances = 0;
  double count = 0;
};

DeviceOptions with_tuning(DeviceOptions options, const TunedSettings& settings) {
  options.tuning = settings;
  return options;
}

TunedSettings with_value(TunedSettings settings, const Tunable& tunable, std::uint32_t value) {
  settings[std::string(tunable.parameter->name)] = value;
  return settings;
}

/// Times the value again, at every size, and gives the attempt a rejection if the gain does not hold.
/// Returns nothing if the time runs out.
std::optional<Round> confirm(const Tunable& tunable, const SearchRules& rules, const TunedSettings& settings,
                             Attempt& attempt) {
  Round again;
  for (const Size size : all_sizes) {
    for (const TimedCase* each : tunable.cases) {
      if (rules.out_of_time()) return std::nullopt;
      const PairedTiming timing =
          rules.time(*each, size, settings, with_value(settings, tunable, attempt.value));
      attempt.rejection = timing.rejection;
      if (timing.ratio > 1 + std::max(least_gain, timing.noise))
        attempt.rejection =
            fmt::format("it slows {} {} by {:.0f}%", size_name(size), each->name, 100 * (timing.ratio - 1));
      if (!attempt.rejection.empty()) return again;
      if (size == rules.size) again.add(timing);
    }
    if (size == rules.size && !again.is_gain()) {
      attempt.rejection = "it was no faster a second time";
      return again;
    }
  }
  return again;
}

}  // namespace

PairedTimer::PairedTimer(DeviceInfo info, DeviceOptions options, std::function<bool()> out_of_time)
    : info_(std::move(info)), options_(std::move(options)), out_of_time_(std::move(out_of_time)) {}

PairedTimer::Setup::Setup(const PairedTimer& timer, const TunedSettings& settings, const Input& of)
    : input(of), device(timer.info_, with_tuning(timer.options_, settings)), runner(of.open(device)) {
  runner->reset();
  runner->run();
}

PairedTiming PairedTimer::operator()(const TimedCase& of, Size size, const TunedSettings& current,
                                     const TunedSettings& candidate) {
  Input& input = inputs_[{&of, size}];
  if (!input.open) input = of.generate(size);
  if (!current_ || &current_->input != &input || current_->device.tuning() != current) {
    current_.reset();
    auto setup = std::make_unique<Setup>(*this, current, input);
    digest_ = setup->runner->digest();
    if (const std::string expected = required_digest(of, size, *setup->runner); digest_ != expected) {
      throw DeviceError(fmt::format("{} has digest {}, not {}, so nothing can be tuned; try 'equirun check'",
                                    of.name, digest_, expected));
    }
    current_ = std::move(setup);
  }

  try {
    Setup other(*this, candidate, input);
    if (other.runner->digest() != digest_)
      return {.rejection = fmt::format("it changes the digest of {}", of.name)};
    const auto time = [](Setup& setup) {
      setup.runner->rewind();
      return timed_run(setup.device, *setup.runner);
    };
    constexpr std::size_t least_turns = 3, most_turns = 25;
    constexpr double seconds = 0.6, hopeless = 1.5;
    std::vector<double> ratios;
    const Stopwatch spent;
    while (ratios.size() < least_turns ||
           (ratios.size() < most_turns && spent.seconds() < seconds && !out_of_time_())) {
      // In the order ABBA, drift and a GPU's changes of context affect both alike.
      const double before = time(*current_);
      const double both = time(other) + time(other);
      ratios.push_back(both / (before + time(*current_)));
      if (std::ranges::min(ratios) > hopeless) break;
    }
    // The standard error of a median is a quarter more than a mean's.
    return {median(ratios), 2 * 1.25 * spread(ratios) / std::sqrt(static_cast<double>(ratios.size()))};
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    return {.rejection = std::string(message.substr(0, message.find('\n')))};
  }
}

std::vector<Tunable> tunables_of(const Device& device) {
  std::vector<Tunable> tunables;
  for (const workloads::Workload& workload : workloads::all()) {
    if (!workload.tuning) continue;
    for (const workloads::TuningDefault& usual : workload.tuning(device)) {
      if (usual.parameter->shape != device.shape()) continue;
      std::vector<const TimedCase*> cases = find_cases();
      std::erase_if(cases, [&](const TimedCase* each) {
        return std::ranges::count(each->parameters, usual.parameter) == 0;
      });
      tunables.push_back({usual.parameter, narrow<std::uint32_t>(usual.value), cases});
    }
  }
  return tunables;
}

SearchOutcome search_values(const Tunable& tunable, const SearchRules& rules, TunedSettings& settings) {
  SearchOutcome outcome;
  std::vector<Attempt> attempts;
  for (const std::uint32_t value : tunable.parameter->values()) {
    if (value != tunable.usual) attempts.push_back({value});
  }
  // TimedCase by case, so that the current settings are set up once for each.
  std::vector<Round> rounds(attempts.size());
  for (const TimedCase* each : tunable.cases) {
    for (std::size_t at = 0; at < attempts.size(); ++at) {
      if (!attempts[at].rejection.empty()) continue;
      if (rules.out_of_time()) return outcome;
      const PairedTiming timing =
          rules.time(*each, rules.size, settings, with_value(settings, tunable, attempts[at].value));
      rounds[at].add(timing);
      attempts[at].ratio = rounds[at].ratio();
      attempts[at].rejection = timing.rejection;
    }
  }

  outcome.attempts = attempts;
  Attempt* best = nullptr;
  for (std::size_t at = 0; at < attempts.size(); ++at) {
    Attempt& attempt = outcome.attempts[at];
    if (attempt.rejection.empty() && rounds[at].is_gain() && (best == nullptr || attempt.ratio < best->ratio))
      best = &attempt;
  }
  if (best != nullptr) {
    const std::optional<Round> again = confirm(tunable, rules, settings, *best);
    if (!again) return outcome;
    if (best->rejection.empty()) {
      outcome.chosen = {best->value, again->ratio()};
      settings = with_value(settings, tunable, best->value);
    }
  }
  outcome.finished = true;
  return outcome;
}

}  // namespace equirun::bench
