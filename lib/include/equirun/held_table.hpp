// A table that is already in memory, scaled and encoded as a file's would be.
#pragma once

#include <equirun/table.hpp>
#include <map>
#include <span>
#include <variant>

#pragma GCC visibility push(default)
namespace equirun {

/// It owns none of its numbers, which lie row by row. Whatever takes one throws InputError if their sizes disagree.
struct HeldTable {
  std::size_t rows = 0;
  std::size_t width = 0;
  std::variant<std::span<const float>, std::span<const double>> features;
  /// The columns whose numbers are indices of these names.
  std::map<std::size_t, std::vector<std::string>> categories;

  // To regress.
  std::size_t target_count = 0;
  std::span<const double> targets;
  // To classify: an index of `labels` for each row. Both tasks may leave theirs empty for predicting.
  std::span<const std::uint32_t> classes;
  std::vector<std::string> labels;
};

/// Types and scaling come from `sample`, and for targets that it lacks from `table`. `names` are the features' and
/// then the targets', or none.
TableSchema survey_table(const HeldTable& table, const HeldTable& sample,
                         const std::vector<std::string>& names, const HostContext& context = {});

/// Hands over the rows, `most` at a time. The table's columns are the schema's features, in order.
void encode_table(const HeldTable& table, TableSchema schema, std::size_t most,
                  const std::function<void(Examples)>& take, const HostContext& context = {});

}  // namespace equirun
#pragma GCC visibility pop
