#pragma once

#include <string>

#include "lib/workloads/terms/index/draft.hpp"

namespace equirun::terms {

/// Puts a closed draft's words and values in order, inverts it, and writes the index. It uses the draft up.
IndexSummary write_index(Draft& draft, const Settings& settings, MemoryBudget& budget,
                         const std::string& path);

}  // namespace equirun::terms
