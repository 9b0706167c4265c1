#pragma once

#include <string>
#include <string_view>

namespace equirun::opencl {

/// NVIDIA's compiler ignores `#line` and reports locations as `<kernel>:392`. This gives them their file and line.
std::string with_source_locations(std::string log, std::string_view source);

}  // namespace equirun::opencl
