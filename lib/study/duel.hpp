// Two sets of settings for one device, timed in turns so that a drifting machine favours neither.
#pragma once

#include <map>

#include "lib/study/suite.hpp"

namespace equirun::bench {

struct Duel {
  double ratio = 1;       ///< The challenger's time over the holder's.
  double noise = 0;       ///< Of that ratio: twice its standard error.
  std::string rejection;  ///< Why the challenger may not be used, however fast.
};

class Referee {
 public:
  /// A duel takes no more turns, beyond the least, once `out_of_time` says so.
  Referee(DeviceInfo info, DeviceOptions options, std::function<bool()> out_of_time);

  /// Throws DeviceError if the holder fails or has the wrong digest.
  Duel operator()(const Case& of, Size size, const TunedSettings& holder, const TunedSettings& challenger);

 private:
  struct Player {
    Player(const Referee& referee, const TunedSettings& settings, const Input& input);

    Device device;
    std::unique_ptr<Job> job;
  };

  const Input& input(const Case& of, Size size);

  DeviceInfo info_;
  DeviceOptions options_;
  std::function<bool()> out_of_time_;
  std::map<std::pair<const Case*, Size>, Input> inputs_;
  /// Kept from one duel to the next, while it stays the same.
  std::unique_ptr<Player> holder_;
  const Input* held_ = nullptr;
};

}  // namespace equirun::bench
