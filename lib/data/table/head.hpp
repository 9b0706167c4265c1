// What the two ways of finding a layout share: from the file alone, and with a known schema.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/data/table/layout.hpp"

namespace equirun::table {

/// The first records of a file as one dialect splits them, without the blank ones.
struct Head {
  struct Record : io::Fields {
    std::size_t start = 0;  ///< In bytes.
    std::size_t end = 0;
    bool comment = false;
  };

  Head(std::string_view text, io::Dialect how);

  /// The record before `first_row` that names the columns, if any does.
  [[nodiscard]] std::optional<std::size_t> find_header(std::size_t first_row, std::size_t width) const;

  io::Dialect dialect;
  Notation notation;
  std::vector<Record> records;

 private:
  std::deque<std::string> strings_;
};

/// Where the table starts in a Head.
struct TableStart {
  io::Dialect dialect;
  std::size_t width = 0;
  std::size_t record = 0;  ///< The header, or else the first row.
  bool header = false;
  bool guessed = false;  ///< Whether it is a header was not clear.
};

/// Goes by what most of the rows look like. Nothing if there are none.
std::optional<TableStart> infer_start(std::string_view text, const LayoutHints& hints);

/// Goes by the names and categories of `hints.schema`, and needs only one row. Nothing if `text` shows none.
std::optional<TableStart> recognise_start(std::string_view text, const LayoutHints& hints, bool complete);

}  // namespace equirun::table
