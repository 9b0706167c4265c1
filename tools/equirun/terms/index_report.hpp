#pragma once

#include <equirun/term_index.hpp>
#include <string>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

void add_index(Json& object, const IndexSummary& summary);
/// `time` says how long indexing took, or is empty.
void print_index(const IndexSummary& summary, const std::string& time);

}  // namespace equirun::cli
