#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace equirun {

/// XXH3-128 of the parts, one after another, in hexadecimal.
std::string digest_of(const std::vector<std::span<const std::byte>>& parts);

}  // namespace equirun
