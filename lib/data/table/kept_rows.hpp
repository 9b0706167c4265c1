#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/data/table/source.hpp"

namespace equirun::table {

/// Rows of one width that a survey has read, to be read once more without parsing them again.
class KeptRows {
 public:
  void add(const Row& row) {
    width_ = row.cells.size();
    lines_.push_back(row.line);
    // Growing in blocks spares the copies, and the page faults, of one long vector.
    if (blocks_.empty() || blocks_.back().size() + width_ > blocks_.back().capacity())
      blocks_.emplace_back().reserve(block_numbers + width_);
    for (const Cell& cell : row.cells) {
      blocks_.back().push_back(cell.number);
      if (cell.is_number()) continue;
      text_ += cell.text;
      text_sizes_.push_back(static_cast<std::uint32_t>(cell.text.size()));
    }
  }

  /// Gives the rows in their order, and then false.
  bool next(Row& row) {
    if (row_ == lines_.size()) return false;
    if (number_ == blocks_[block_].size()) {
      blocks_[block_++] = std::vector<double>();
      number_ = 0;
    }
    row.line = lines_[row_++];
    row.cells.resize(width_);
    for (Cell& cell : row.cells) {
      cell = {blocks_[block_][number_++]};
      if (cell.is_number()) continue;
      cell.text = std::string_view(text_).substr(text_at_, text_sizes_[text_index_++]);
      text_at_ += cell.text.size();
    }
    return true;
  }

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] std::size_t given() const { return row_; }
  [[nodiscard]] std::size_t size_bytes() const {
    return size() * (width_ + 1) * sizeof(double) + text_sizes_.size() * sizeof(std::uint32_t) + text_.size();
  }

 private:
  static constexpr std::size_t block_numbers = 8'192;

  std::size_t width_ = 0;
  std::vector<std::uint64_t> lines_;
  std::vector<std::vector<double>> blocks_;
  // The text of the cells that are not numbers.
  std::string text_;
  std::vector<std::uint32_t> text_sizes_;

  // How far `next` has come.
  std::size_t row_ = 0;
  std::size_t block_ = 0;
  std::size_t number_ = 0;
  std::size_t text_index_ = 0;
  std::size_t text_at_ = 0;
};

}  // namespace equirun::table
