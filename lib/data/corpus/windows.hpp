// Walks over compressed rows that may lie on disk, with only a window of them in memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/host_array.hpp>
#include <span>

namespace equirun::corpus {

/// The end of the rows from `first` that hold at most `most` values. It takes one row in any case.
inline std::size_t window_end(std::span<const std::uint64_t> offsets, std::size_t first, std::uint64_t most) {
  const auto rest = offsets.subspan(first + 2);
  return first + 1 + (std::upper_bound(rest.begin(), rest.end(), offsets[first] + most) - rest.begin());
}

/// Calls `visit(first, end)` for consecutive ranges of rows, and releases each. In memory, all are one range.
/// `visit` may change the offsets before `end`.
template <class T, class Visit>
void for_each_window(std::span<const std::uint64_t> offsets, const HostArray<T>& values, Visit visit) {
  constexpr std::size_t window_bytes = std::size_t{4} << 20;
  const std::uint64_t most = values.on_disk() ? window_bytes / sizeof(T) : values.size();
  for (std::size_t first = 0; first + 1 < offsets.size();) {
    const std::size_t end = window_end(offsets, first, most);
    const std::uint64_t start = offsets[first];
    visit(first, end);
    values.release(start, offsets[end] - start);
    first = end;
  }
}

/// Calls `visit(index, span)` for each row in turn.
template <class T, class Visit>
void for_each_row(std::span<const std::uint64_t> offsets, const HostArray<T>& values, Visit visit) {
  for_each_window(offsets, values, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row)
      visit(row, std::span<const T>(values.data() + offsets[row], values.data() + offsets[row + 1]));
  });
}

}  // namespace equirun::corpus
