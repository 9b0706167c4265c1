#pragma once

#include "kernels_cl/embedded.hpp"

namespace equirun::cli {

/// The template of every report, with the styles and scripts that they share.
std::span<const EmbeddedFile> shared_page_files();

}  // namespace equirun::cli
