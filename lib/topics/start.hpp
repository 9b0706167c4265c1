// Where training starts, as priors plus expected counts. Columns beyond the topics are padding.
#pragma once

#include "lib/topics/problem.hpp"

namespace equirun::topics {

/// Every document is spread evenly over the topics.
Matrix start_documents(const Problem& problem, std::size_t first, std::size_t count, std::size_t columns);

/// Each topic is part noise and part one document, drawn by length. From noise alone,
/// the first tens of sweeps only break the symmetry between topics.
Matrix start_words(const Problem& problem, std::size_t columns);

}  // namespace equirun::topics
