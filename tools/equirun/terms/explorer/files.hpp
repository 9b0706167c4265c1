#pragma once

#include "kernels_cl/embedded.hpp"

namespace equirun::cli {

/// The page, with its styles and scripts.
std::span<const EmbeddedFile> explorer_files();

}  // namespace equirun::cli
