#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "lib/data/io/fields.hpp"
#include "lib/data/io/records.hpp"

namespace equirun::io {

/// How a delimited file is laid out, as far as its first records show.
struct TableLayout {
  Dialect dialect;
  std::size_t title_bytes = 0;  ///< Before the first row.
  std::size_t first_row_bytes = 0;
  std::vector<std::string> first_row;  ///< One value for each column.
  bool header = false;                 ///< The first row names the columns.
  bool header_is_guess = false;
  bool regular = false;     ///< Nearly all rows have the same number of fields, and more than one.
  bool convincing = false;  ///< It cannot be mistaken for prose with commas.
};

TableLayout detect_layout(std::string_view head, const TableOptions& options);

}  // namespace equirun::io
