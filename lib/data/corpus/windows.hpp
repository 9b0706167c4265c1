// Walks over compressed rows that may lie on disk, with only a window of them in memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/host_array.hpp>
#include <functional>
#include <span>
#include <vector>

#include "lib/base/parallel.hpp"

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

/// Divides the rows into `parts` ranges of about equal size, each with a thread, and calls `visit(part, index, span)`.
template <class T, class Visit>
void for_each_row_in_parts(std::span<const std::uint64_t> offsets, const HostArray<T>& values,
                           std::size_t parts, const Visit& visit) {
  const auto first_of = [&](std::size_t part) -> std::size_t {
    if (part == parts) return offsets.size() - 1;
    return std::ranges::lower_bound(offsets, offsets.back() / parts * part) - offsets.begin();
  };
  parallel_for(parts, static_cast<unsigned>(parts), [&](std::size_t part, unsigned /*worker*/) {
    const std::size_t first = first_of(part);
    for_each_row(offsets.subspan(first, first_of(part + 1) - first + 1), values,
                 [&](std::size_t row, std::span<const T> own) { visit(part, first + row, own); });
  });
}

/// Adds the parts' arrays of counts.
template <class Count>
std::vector<Count> add_up(std::vector<std::vector<Count>> parts) {
  for (const std::vector<Count>& more : std::span(parts).subspan(1))
    std::ranges::transform(parts[0], more, parts[0].begin(), std::plus());
  return std::move(parts[0]);
}

}  // namespace equirun::corpus
