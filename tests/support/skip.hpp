#pragma once

#include <string_view>

namespace equirun::test {

/// Says that something was not tested, and why. The caller then returns.
void skip(std::string_view reason);

}  // namespace equirun::test
