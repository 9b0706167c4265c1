// What stb_image would not notice, or would spend any time and memory on. Each gives the fault, if there is one.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace equirun::io {

/// The four bytes from `at`, with the highest first.
std::uint32_t png_number(std::string_view bytes, std::size_t at);

/// Its pixels may unpack to `most_bytes`.
std::optional<std::string_view> png_fault(std::string_view png, std::uint64_t most_bytes);

std::optional<std::string_view> jpeg_fault(std::string_view jpeg, std::uint64_t pixels);

}  // namespace equirun::io
