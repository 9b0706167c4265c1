#pragma once

#include "kernels_cl/embedded.hpp"

namespace equirun::cli {

/// The report's template, with its styles and scripts.
std::span<const EmbeddedFile> artmap_page_files();

}  // namespace equirun::cli
