#pragma once

#include "lib/report/page.hpp"

namespace equirun::artmap {

std::span<const EmbeddedFile> page_files();

/// What `show` prints of a stored file. `top` is the number of words to list for each topic.
Summary describe_file(const std::string& path, std::size_t top);

}  // namespace equirun::artmap
