#pragma once

#include <string_view>

#pragma GCC visibility push(default)
namespace equirun {

/// Such as "0.1.0". Digests are comparable within one version.
std::string_view version();

}  // namespace equirun
#pragma GCC visibility pop
