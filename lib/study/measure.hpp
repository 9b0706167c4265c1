// Times a case, and a device's limits.
#pragma once

#include "lib/compute/opening/limit_kernels.hpp"
#include "lib/study/results.hpp"
#include "lib/study/suite.hpp"

namespace equirun::bench {

/// A case runs `least` times after its warm-up, and more often, up to `most`, until `seconds` have passed.
struct Repeats {
  unsigned least = 5;
  unsigned most = 31;
  double seconds = 1;
};

/// Of one value or more.
double median(std::vector<double> values);

/// The median absolute deviation, scaled to estimate a standard deviation, as a share of the median.
double spread(const std::vector<double>& values);

/// The names and settings of listed_devices(where). They are found through `hooks.isolate`, since a driver that has
/// started does not survive a fork. Throws InputError for fast arithmetic, which has no known digests.
std::vector<DeviceResult> devices_to_time(const ContextOptions& where, const StudyHooks& hooks);
/// The options that open one of those.
DeviceOptions options_for(const DeviceResult& device, const ContextOptions& where);

/// Its names, and the digest that it must have.
CaseResult describe(const TimedCase& of, Size size);

/// The seconds of one run, from an idle device to an idle one.
double timed_run(Device& device, Runner& runner);

/// The device has profiling on. If any run has another digest, the result has an error and no times.
/// Throws DeviceError.
CaseResult measure(Device& device, const TimedCase& of, Size size, const Repeats& repeats,
                   const std::optional<Limits>& limits);

/// Finds the limit that the step comes nearest to.
KernelResult rate(const report::Step& step, const std::optional<Limits>& limits);

/// Takes a second or two, besides compiling. Each rate is the best of several timings, in the device's own shape.
/// Throws DeviceError, also if a kernel's answer is wrong.
Limits measure_limits(Device& device);

}  // namespace equirun::bench
