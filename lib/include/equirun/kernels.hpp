#pragma once

#include <equirun/runtime/device.hpp>
#include <string>
#include <string_view>

namespace equirun {

/// What a kernel is built for.
struct KernelTarget {
  Shape shape = Shape::gpu;
  Math math = Math::exact;
  unsigned shuffle_width = 0;
  bool has_atomic_64 = false;
  bool has_warp_reduce = false;
};

KernelTarget kernel_target(const Device& device);

/// Prepares kernel text for Device::build: defines the target's macros, and replaces each line
/// `#include "path"` by that file of kernels_cl. The compiler's messages keep each file's name and lines.
Source kernel_source(const std::string& name, std::string_view text, const KernelTarget& target,
                     Defines defines = {});

/// The same for one of equirun's own files.
Source embedded_source(const std::string& path, const KernelTarget& target, Defines defines = {});

}  // namespace equirun
