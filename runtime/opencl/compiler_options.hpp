#pragma once

#include <equirun/runtime/device_info.hpp>
#include <string>

namespace equirun::opencl {

/// For clBuildProgram. `rounds_division` is whether the driver offers correctly rounded division and square root.
inline std::string compiler_options(Math math, bool rounds_division) {
  // Without -w, PoCL prints a count of warnings to the user's terminal.
  const std::string always = "-cl-std=CL1.2 -w";
  if (math == Math::fast) return always + " -cl-mad-enable";
  return always + (rounds_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

}  // namespace equirun::opencl
