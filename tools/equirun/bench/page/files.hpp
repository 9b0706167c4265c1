#pragma once

#include "kernels_cl/embedded.hpp"

namespace equirun::cli {

/// The report's own files, for write_page().
std::span<const EmbeddedFile> bench_page_files();

}  // namespace equirun::cli
