#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace equirun::store {

/// Rows of different lengths in one array, as in compressed sparse row storage.
template <class T>
struct Rows {
  std::vector<T> items;
  std::vector<std::uint64_t> starts{0};

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }
  std::span<const T> operator[](std::size_t row) const {
    return std::span(items).subspan(starts[row], starts[row + 1] - starts[row]);
  }
  void end_row() { starts.push_back(items.size()); }
  void add_row(std::span<const T> row) {
    items.insert(items.end(), row.begin(), row.end());
    end_row();
  }
  void clear() {
    items.clear();
    starts.assign(1, 0);
  }
};

}  // namespace equirun::store
