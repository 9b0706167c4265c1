#pragma once

#include <equirun/table.hpp>
#include <span>
#include <string>

#include "lib/base/diagnostics.hpp"

namespace equirun::table {

/// Warns of the first two `labels` of a column that differ only in case, Unicode form or a final full stop.
void warn_of_lookalikes(std::span<const std::string> labels, const TableColumn& column, io::Place place,
                        io::Warnings& warnings);

}  // namespace equirun::table
