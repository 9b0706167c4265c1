// Your own kernels, from one source for every back end. docs/kernels.md is the tutorial and the dialect.
#pragma once

#include <equirun/runtime/device.hpp>
#include <string>

#pragma GCC visibility push(default)
namespace equirun {

/// Builds a .cl file. It may include "prelude/prelude.cl", "common/math.cl" and "common/random.cl", which are
/// equirun's, and files of your own by paths relative to it.
/// Throws InputError if one cannot be read, and DeviceError with the compiler's log, which names your file and line.
[[nodiscard]] Program build_file(Device& device, const std::string& path, const Defines& defines = {});

/// The same for source text in memory. Messages and includes treat it as the file `path`.
[[nodiscard]] Program build_text(Device& device, const std::string& path, const std::string& text,
                                 const Defines& defines = {});

}  // namespace equirun
#pragma GCC visibility pop
