// Makes every OpenCL driver as inexact as the specification allows, by wrapping two of the loader's functions.
#pragma once

#include <functional>
#include <string>

#include "tests/support/devices.hpp"

namespace equirun::test {

struct Inexactness {
  /// The estimates that software division starts from are off by between these many ulp, pseudo-randomly.
  int least_ulps = -3;
  int most_ulps = 3;
  bool flushes_denormals = true;
};

/// Changes a program's estimates. CUDA has no other fault, and gets this one only from a direct call.
std::string with_inexact_estimates(const std::string& text, const Inexactness& inexactness);

/// While it lives, OpenCL builds programs with these faults, and without its correctly rounded division.
class InexactDriver {
 public:
  explicit InexactDriver(const Inexactness& inexactness);
  InexactDriver(const InexactDriver&) = delete;
  InexactDriver& operator=(const InexactDriver&) = delete;
  ~InexactDriver();
};

/// The same device and shape, opened anew with software division.
Device with_software_division(const Device& device);

}  // namespace equirun::test
