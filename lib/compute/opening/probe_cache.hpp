// Probes' answers, kept in the process and in files beside the kernel cache.
#pragma once

#include <equirun/runtime/device.hpp>
#include <functional>

namespace equirun::opening {

struct Answer {
  bool passed = false;
  std::string detail;
};

/// Whether to trust a failure that an earlier run saw. Its cause may have been a passing one, such as a full disk.
enum class OldFailures { trust, retry };

struct Probe {
  Source source;
  std::string conditions;  ///< What else decides the answer, besides the device and its driver.
  std::function<Answer(Device&)> run;
};

/// The cached answer, or else that of `info` as it is, opened for this probe alone with exact math.
/// An error is passed on, and not cached.
Answer answer_of(const Probe& probe, const DeviceInfo& info, const DeviceOptions& options,
                 OldFailures old_failures = OldFailures::trust);

}  // namespace equirun::opening
