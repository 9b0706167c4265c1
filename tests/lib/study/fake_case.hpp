#pragma once

#include "lib/study/suite.hpp"

namespace equirun::test {

/// Has the digest "right", unless the device's tuning sets `wrong_from` to the number of this run or an earlier one.
/// With `fails`, it throws instead.
class FakeRunner : public bench::Runner {
 public:
  explicit FakeRunner(Device& device) : device_(device), tuning_(device.tuning()) {}

  void reset() override {}
  void run() override {
    if (tuning_.contains("fails")) throw DeviceError("too much local memory\nand the compiler's log");
    static_cast<void>(device_.upload<int>(std::array{++runs_}));
  }
  std::string digest() override {
    return tuning_.contains("wrong_from") && std::cmp_greater_equal(runs_, tuning_["wrong_from"]) ? "wrong"
                                                                                                  : "right";
  }
  double error() override { return digest() == "right" ? 0 : 1; }

 private:
  Device& device_;
  TunedSettings tuning_;
  int runs_ = 0;
};

inline bench::Input fake_input(bench::Size /*size*/) {
  return {7, [](Device& device) { return std::make_unique<FakeRunner>(device); }};
}

inline const bench::TimedCase& fake_case() {
  static const bench::TimedCase fake{"fake", "fakes", "steps", fake_input};
  return fake;
}

}  // namespace equirun::test
