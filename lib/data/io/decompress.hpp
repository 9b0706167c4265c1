#pragma once

#include <memory>
#include <string>

#include "lib/data/io/stream.hpp"

namespace equirun::io {

/// Like open_file, but decompresses gzip and zstd, with any number of members or frames.
/// Reading throws InputError if the compressed data is damaged or cut short.
std::unique_ptr<Stream> open_decompressed(const std::string& path, Pace pace = {});

}  // namespace equirun::io
