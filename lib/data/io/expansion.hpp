// The limit on what compressed input may unpack to. docs/limits.md states it.
#pragma once

#include <cstdint>

#include "lib/base/diagnostics.hpp"

namespace equirun::io {

/// Text and tables pack from 2 to about 100 times. Deflate reaches 1,032 on one repeated byte, and zstd far more.
inline constexpr std::uint64_t max_expansion = 300;

/// Output up to this size is exempt from the limit.
inline constexpr std::uint64_t free_expansion_bytes = std::uint64_t{64} << 20;

constexpr bool expands_too_far(std::uint64_t packed_bytes, std::uint64_t unpacked_bytes) {
  return unpacked_bytes > free_expansion_bytes && unpacked_bytes / max_expansion > packed_bytes;
}

[[noreturn]] inline void reject_expansion(std::string_view path, std::string_view remedy) {
  reject_at({path}, "unpacks to more than the limit of {} times its size; if it is real data, {}",
            max_expansion, remedy);
}

}  // namespace equirun::io
