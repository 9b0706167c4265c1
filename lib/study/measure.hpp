#pragma once

#include "lib/study/results.hpp"
#include "lib/study/suite.hpp"

namespace equirun::bench {

/// A case runs `least` times after its warm-up, and more often, up to `most`, until `seconds` have passed.
struct Repeats {
  unsigned least = 5;
  unsigned most = 31;
  double seconds = 1;
};

/// Its names and settings.
DeviceResult describe(const DeviceInfo& info, const DeviceOptions& options);
/// Its names, and the digest that it must have.
CaseResult describe(const Case& of, Size size);

/// The seconds of one run, from an idle device to an idle one.
double timed_run(Device& device, Job& job);

/// The device has profiling on. If any run has another digest, the result has an error and no times.
/// Throws DeviceError.
CaseResult measure(Device& device, const Case& of, Size size, const Repeats& repeats,
                   const std::optional<Limits>& limits);

/// The step, held against the limits.
KernelResult rate(const report::Step& step, const std::optional<Limits>& limits);

}  // namespace equirun::bench
