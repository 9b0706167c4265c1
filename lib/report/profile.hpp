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

/// The longest first. A profile of several `runs` gives the mean of one.
std::vector<Step> steps_of(std::span<const ProfileEntry> profile, std::size_t runs = 1);

/// Of the transfers, or else of the kernels.
double seconds_of(std::span<const ProfileEntry> profile, bool transfers);

/// Billions a second, or nothing if either number is 0.
std::string rate_text(double amount, double seconds);

}  // namespace equirun::report
