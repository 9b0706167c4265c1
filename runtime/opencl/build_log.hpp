#pragma once

#include <string>
#include <string_view>

namespace equirun::opencl {

/// NVIDIA's compiler ignores `#line` and reports places as `<kernel>:392`. This corrects them.
std::string with_true_places(std::string log, std::string_view source);

}  // namespace equirun::opencl
