// A device's profile, added up by kernel.
#pragma once

#include <equirun/runtime/device.hpp>

namespace equirun::report {

/// All the launches of one kernel, or all the transfers of one kind.
struct Step {
  std::string name;
  bool is_transfer = false;
  double calls = 0;
  double seconds = 0;
  double bytes = 0;
  double flops = 0;
};

/// Totals by name, the longest first. They are divided by `runs`, to give the mean of a run.
std::vector<Step> steps_of(std::span<const ProfileEntry> profile, std::size_t runs = 1);

/// The total time of the transfers, or else of the kernels.
double seconds_of(std::span<const ProfileEntry> profile, bool transfers);

/// The rate in billions a second, as for GB/s. Empty if either number is 0.
std::string rate_text(double amount, double seconds);

}  // namespace equirun::report
