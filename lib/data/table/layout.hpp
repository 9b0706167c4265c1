// Finds the delimiter, the header and the first row of a delimited file.
#pragma once

#include <cstddef>
#include <equirun/table.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/data/io/fields.hpp"
#include "lib/data/io/text_file.hpp"
#include "lib/data/table/notation.hpp"

namespace equirun::table {

struct LayoutHints {
  std::optional<char> delimiter;
  std::optional<bool> header;
  const TableSchema* schema = nullptr;
  bool piped = false;
};

struct Layout {
  io::Dialect dialect;
  Notation notation;
  std::size_t width = 0;
  /// Empty without a header. One short of `width` if the first column has no name.
  std::vector<std::string> names;
  std::uint64_t first_line =
      1;  ///< Of the rows. In a sheet, a line is a row, even if its cells have several.
};

/// Moves `file` on to its first row, with a warning for what was skipped or guessed. Throws InputError.
Layout take_layout(io::TextFile& file, const LayoutHints& hints);

/// Whether a line starts as comments do.
bool is_comment(std::string_view line);

}  // namespace equirun::table
