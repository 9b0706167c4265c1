// The names of categories and classes.
#pragma once

#include <cstdint>
#include <equirun/table.hpp>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/cell.hpp"

namespace equirun::table {

using io::Cell;
using io::parse_cell;

/// The name of the category or class that `cell` stands for: "?" if blank, and a number's shortest form.
/// It may point into `scratch`.
std::string_view label_of(const Cell& cell, std::string& scratch);

/// Indices of `labels` as people list them: by value if all are numbers, or else by their bytes in NFC.
std::vector<std::uint32_t> label_order(std::span<const std::string> labels);

struct LabelHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Can be searched with a string_view.
template <class Value>
using LabelMap = std::unordered_map<std::string, Value, LabelHash, std::equal_to<>>;

/// From each label to its index.
LabelMap<std::uint32_t> index_labels(std::span<const std::string> labels);

/// Warns of the first two `labels` of a column that differ only in case, Unicode form or a final full stop.
void warn_of_lookalikes(std::span<const std::string> labels, const TableColumn& column, io::Place place,
                        io::Warnings& warnings);

}  // namespace equirun::table
