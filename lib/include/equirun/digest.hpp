// A hash of results, to show that two devices computed the same bits.
#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace detail {
std::string digest_parts(const std::vector<std::span<const std::byte>>& parts);
}

/// XXH3-128 of the arrays' bytes, one array after another, in hexadecimal. The elements must have no padding.
template <std::ranges::contiguous_range... Arrays>
requires(std::is_trivially_copyable_v<std::ranges::range_value_t<Arrays>>&&...) std::string
    digest_of(const Arrays&... arrays) {
  return detail::digest_parts({std::as_bytes(std::span(arrays))...});
}

}  // namespace equirun
#pragma GCC visibility pop
