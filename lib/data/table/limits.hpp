// The limits that docs/limits.md states.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/data/io/cell.hpp"
#include "lib/data/io/fields.hpp"

namespace equirun::table {

inline constexpr std::size_t max_features = 65'536;  ///< With an indicator for each category.
inline constexpr std::size_t max_columns = io::max_fields;
inline constexpr std::size_t max_classes = 1'048'576;
/// More different numbers than this are quantities, and not codes.
inline constexpr std::size_t max_codes = 20;
inline constexpr std::size_t max_label_bytes = 1'024;  ///< Of a category or a class.
using io::max_number;
/// The rows of a pipe that fix its types and scaling.
inline constexpr std::size_t piped_survey_rows = 1'000;

}  // namespace equirun::table
