#pragma once

#include <span>
#include <string_view>

namespace equirun {

/// A file as it was at build time; see embed.cmake.
struct EmbeddedFile {
  std::string_view path;  ///< Relative to the folder that was embedded.
  std::string_view text;
};

namespace kernels {

using File = EmbeddedFile;

/// Every .cl file.
std::span<const File> files();

}  // namespace kernels

}  // namespace equirun
