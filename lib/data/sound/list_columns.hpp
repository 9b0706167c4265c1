// Which of a list's columns holds what.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lib/base/diagnostics.hpp"

namespace equirun::audio {

struct ListColumns {
  std::size_t path = 0;
  std::optional<std::size_t> label;
  std::optional<std::size_t> start;  ///< Both or neither.
  std::optional<std::size_t> end;
};

using Row = std::vector<std::string_view>;

/// Whether one of the values is a usual name for the paths or the labels.
bool has_column_name(const Row& row);

/// Goes by the names in `header`, which may be empty, and otherwise by the order and the values of the first `rows`.
/// `path` is the column in which a recording was seen, if one was. Throws InputError.
ListColumns choose_columns(const Row& header, std::span<const Row> rows, std::optional<std::size_t> path,
                           io::Place place, io::Warnings& warnings);

}  // namespace equirun::audio
