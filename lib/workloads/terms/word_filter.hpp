#pragma once

#include "lib/workloads/terms/counter.hpp"
#include "lib/workloads/terms/index_data.hpp"

namespace equirun::terms {

/// Reads the options' lists, and applies them and the frequency limits to the index's words. Throws InputError.
StopWords choose_stop_words(const IndexData& data, const SearchOptions& options);

}  // namespace equirun::terms
