#pragma once

#include <equirun/team.hpp>

#include "lib/workloads/terms/counter.hpp"

namespace equirun::terms {

/// Each device counts some of the posts, and one ranks the totals.
std::unique_ptr<Counter> split_counter(Team& team, const Collection& collection, const StopWords& stop_words,
                                       const CounterOptions& options = {});

/// The counter for the context's device or team, or else the reference.
std::unique_ptr<Counter> make_counter(const Context& context, const Collection& collection,
                                      const StopWords& stop_words, const CounterOptions& options);

}  // namespace equirun::terms
