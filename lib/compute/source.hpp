#pragma once

#include <equirun/runtime/device.hpp>
#include <functional>
#include <string>
#include <string_view>

#include "lib/base/diagnostics.hpp"

namespace equirun {

/// What a kernel is built for.
struct KernelTarget {
  Shape shape = Shape::gpu;
  Math math = Math::exact;
  GpuFamily family = GpuFamily::other;
  unsigned compute_capability = 0;  ///< Not 0 if the compiler takes PTX.
  SubGroups sub_groups;
  bool software_division = false;
  bool has_atomic_64 = false;
};

KernelTarget kernel_target(const DeviceInfo& info, Shape shape = Shape::gpu, Math math = Math::exact);
KernelTarget kernel_target(const Device& device);

struct IncludedFile {
  std::string name;
  std::string text;
  bool embedded = false;  ///< It is from kernels_cl, and includes only files from there.
};

/// Finds the file that `#include "path"` means at that place, or throws InputError.
using FindInclude = std::function<IncludedFile(std::string_view path, io::Place from)>;

IncludedFile find_embedded(std::string_view path, io::Place from);

/// Prepares kernel text for Device::build: defines the target's macros, and replaces each line
/// `#include "path"` by that file. The compiler's messages keep each file's name and lines.
Source kernel_source(const std::string& name, std::string_view text, const KernelTarget& target,
                     Defines defines = {}, const FindInclude& find = find_embedded);

/// The same for one of equirun's own files.
Source embedded_source(const std::string& path, const KernelTarget& target, Defines defines = {});

}  // namespace equirun
