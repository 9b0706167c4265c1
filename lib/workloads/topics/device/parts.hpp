#pragma once

#include <equirun/runtime/device.hpp>
#include <vector>

#include "lib/base/arithmetic.hpp"
#include "lib/workloads/topics/device/geometry.hpp"

namespace equirun::topics {

/// A table as kernels take it: a view for each of their pointers, the last ones perhaps empty.
using Parts = std::span<const Out<std::byte>>;

/// The same for rows that lie in one buffer.
inline std::vector<Out<std::byte>> in_slices(Out<std::byte> rows, std::size_t row_bytes, Parting parting) {
  std::vector<Out<std::byte>> slices(parting.pointers);
  const std::size_t each = parting.rows() * row_bytes;
  for (std::size_t index = 0; index * each < rows.size(); ++index)
    slices.at(index) = rows.slice(index * each, std::min(each, rows.size() - index * each));
  return slices;
}

/// A row for each word, in as many buffers as the device needs. With no rows, all its views are empty.
class WordTable {
 public:
  WordTable(Device& device, std::size_t rows, std::size_t row_bytes, Parting parting)
      : row_bytes_(row_bytes), part_rows_(parting.rows()), views_(parting.pointers) {
    for (std::size_t first = 0; first < rows; first += part_rows_) {
      buffers_.push_back(device.allocate<std::byte>(std::min(part_rows_, rows - first) * row_bytes));
      views_[buffers_.size() - 1] = buffers_.back();
    }
    zero(device);
  }

  operator Parts() const { return views_; }
  [[nodiscard]] std::size_t parts() const { return buffers_.size(); }
  [[nodiscard]] Out<std::byte> part(std::size_t index) const { return views_[index]; }

  [[nodiscard]] std::vector<Out<std::int64_t>> as_sums() const {
    std::vector<Out<std::int64_t>> sums;
    sums.reserve(views_.size());
    for (const Out<std::byte>& view : views_) sums.emplace_back(view.region());
    return sums;
  }

  void zero(Device& device) const {
    for (const Out<std::byte>& view : views_) device.zero(view);
  }

  /// Calls visit(view, those bytes of `rows`) for each buffer that holds some of the rows from `first` on.
  template <class Bytes, class Visit>
  void for_each_run(std::size_t first, Bytes rows, const Visit& visit) const {
    for (; !rows.empty(); first = round_up(first + 1, part_rows_)) {
      const std::size_t bytes = std::min(rows.size(), (part_rows_ - first % part_rows_) * row_bytes_);
      visit(views_[first / part_rows_].slice(first % part_rows_ * row_bytes_, bytes), rows.first(bytes));
      rows = rows.subspan(bytes);
    }
  }

 private:
  std::size_t row_bytes_;
  std::size_t part_rows_;
  std::vector<Buffer<std::byte>> buffers_;
  std::vector<Out<std::byte>> views_;
};

}  // namespace equirun::topics
