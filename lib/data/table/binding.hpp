// Which of a table's columns plays which part.
#pragma once

#include <cstddef>
#include <equirun/table.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/data/table/source.hpp"

namespace equirun::table {

/// For each column of a schema, where a table has it. Nothing for an ignored one, or a target that it lacks.
using Binding = std::vector<std::optional<std::size_t>>;

/// A schema with the names and roles of the columns, and nothing yet of their types.
TableSchema outline_schema(const Heading& heading, const TableRoles& roles);

enum class Targets {
  needed,
  optional,
  likely,  ///< Optional, and taken to be there if the width leaves that open.
};

/// Matches by name if both have names, and otherwise by position. See TableReader for `targets`.
Binding bind(const TableSchema& schema, const Heading& heading, Targets need,
             const std::vector<std::string>& targets, io::Warnings& warnings);

bool binds_targets(const TableSchema& schema, const Binding& binding);

/// Whether it is the width of all the schema's columns, or of all but the ignored ones, the targets or both.
bool is_usual_width(const TableSchema& schema, std::size_t width);

/// A column as messages name it: 3, or "age".
std::string column_text(const TableColumn& column);

}  // namespace equirun::table
