// The search of `equirun tune`: one tuning parameter at a time, by paired timings.
#pragma once

#include <map>

#include "lib/study/suite.hpp"

namespace equirun::bench {

struct PairedTiming {
  double ratio = 1;       ///< The time with the candidate settings over that with the current ones.
  double noise = 0;       ///< Of that ratio: twice its standard error.
  std::string rejection;  ///< Why the candidate may not be used, however fast.
};

/// Times two sets of settings for one device in turns, so that a drifting machine favours neither.
class PairedTimer {
 public:
  /// Once `out_of_time` says so, a timing takes only the least number of turns.
  PairedTimer(DeviceInfo info, DeviceOptions options, std::function<bool()> out_of_time);

  /// Throws DeviceError if the current settings fail or give the wrong digest.
  PairedTiming operator()(const TimedCase& of, Size size, const TunedSettings& current,
                          const TunedSettings& candidate);

 private:
  /// The device with some settings, and a case that is ready on it and has run once.
  struct Setup {
    Setup(const PairedTimer& timer, const TunedSettings& settings, const Input& of);

    const Input& input;
    Device device;
    std::unique_ptr<Runner> runner;
  };

  DeviceInfo info_;
  DeviceOptions options_;
  std::function<bool()> out_of_time_;
  std::map<std::pair<const TimedCase*, Size>, Input> inputs_;
  std::unique_ptr<Setup> current_;  ///< Kept for the next timing, which often needs the same.
  std::string digest_;              ///< What `current_` gave.
};

/// A tuning parameter on one device.
struct Tunable {
  const TuningParameter* parameter;
  std::uint32_t usual;
  std::vector<const TimedCase*> cases;  ///< Those whose time it changes.
};

/// Every workload's for the device's shape. The device must be untuned.
std::vector<Tunable> tunables_of(const Device& device);

struct Attempt {
  std::uint32_t value = 0;
  double ratio = 1;  ///< Its time over that of the settings so far: the geometric mean over the cases.
  std::string rejection;
};

struct SearchOutcome {
  std::vector<Attempt> attempts;
  bool finished = false;          ///< Otherwise the time ran out.
  std::optional<Attempt> chosen;  ///< With the ratio that confirmed it.
};

struct SearchRules {
  Size size;  ///< At which values are tried. The best is then confirmed at every size.
  std::function<PairedTiming(const TimedCase&, Size, const TunedSettings& current,
                             const TunedSettings& candidate)>
      time;
  std::function<bool()> out_of_time;
};

/// Tries the parameter's values against `settings`, and adds the best to them if it keeps every digest, is faster beyond
/// the noise a second time, and is slower beyond the noise in no case at any size.
SearchOutcome search_values(const Tunable& tunable, const SearchRules& rules, TunedSettings& settings);

}  // namespace equirun::bench
