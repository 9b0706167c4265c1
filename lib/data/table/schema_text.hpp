// How model files keep a schema. docs/tables.md describes it; later versions must still read it.
#pragma once

#include <equirun/table.hpp>
#include <string>
#include <string_view>

namespace equirun::table {

/// Its numbers read back to the same bits.
std::string schema_to_json(const TableSchema& schema);

/// Throws InputError unless `text` is a schema that passes check_schema.
TableSchema schema_from_json(std::string_view text);

/// Throws InputError if the parts of `schema` contradict each other or exceed the limits.
void check_schema(const TableSchema& schema);

}  // namespace equirun::table
