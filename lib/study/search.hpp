// The search of `equirun tune`: one knob at a time, from the defaults.
#pragma once

#include "lib/compute/tuning.hpp"
#include "lib/study/duel.hpp"

namespace equirun::bench {

/// A knob on one device.
struct Dial {
  const Knob* knob;
  std::uint32_t usual;
  std::vector<const Case*> cases;  ///< Those whose time it changes.
};

/// For the device's shape, with those that matter most first. The device has no tuning.
std::vector<Dial> dials_for(const Device& device);

struct Attempt {
  std::uint32_t value = 0;
  double ratio = 1;  ///< Of its time to that of the settings so far: the geometric mean over the cases.
  std::string rejection;
};

struct DialOutcome {
  std::vector<Attempt> attempts;
  bool finished = false;          ///< Otherwise the time ran out.
  std::optional<Attempt> chosen;  ///< With the ratio that confirmed it.
};

struct SearchRules {
  Size size;  ///< At which values are tried. The best is then confirmed at every size.
  std::function<Duel(const Case&, Size, const TunedSettings& holder, const TunedSettings& challenger)> duel;
  std::function<bool()> out_of_time;
};

/// Tries the dial's values against `settings`, and adds the best to them if it keeps every digest, is faster beyond
/// the noise a second time, and is slower beyond the noise in no case at any size.
DialOutcome turn_dial(const Dial& dial, const SearchRules& rules, TunedSettings& settings);

}  // namespace equirun::bench
