#pragma once

#include <span>
#include <string_view>

namespace equirun::kernels {

struct File {
  std::string_view path;  ///< Relative to this folder.
  std::string_view text;
};

/// Every .cl file, as it was at build time.
std::span<const File> files();

}  // namespace equirun::kernels
