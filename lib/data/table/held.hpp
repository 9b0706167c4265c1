// A table that is already in memory, scaled and encoded as a file's would be.
#pragma once

#include <equirun/table.hpp>
#include <map>
#include <span>
#include <variant>

#include "lib/base/diagnostics.hpp"

namespace equirun::table {

/// It owns none of its numbers, which lie row by row.
struct HeldTable {
  std::size_t rows = 0;
  std::size_t width = 0;
  std::variant<std::span<const float>, std::span<const double>> features;
  /// The columns whose numbers are indices of these names.
  std::map<std::size_t, std::vector<std::string>> categories;
  std::size_t target_count = 0;  ///< 0 when classifying or predicting.
  std::span<const double> targets;
};

/// Types and scaling come from `sample`, and for targets that it lacks from `table`. `names` are the features' and then
/// the targets', or none. A table without targets gets one of classes, and the caller numbers those.
TableSchema survey_held(const HeldTable& table, const HeldTable& sample,
                        const std::vector<std::string>& names, io::Warnings& warnings);

/// Hands over the rows, `most` at a time. The columns are the schema's features, in order.
void encode_held(const HeldTable& table, TableSchema schema, std::size_t most,
                 const std::function<void(Examples)>& take, io::Warnings& warnings);

}  // namespace equirun::table
