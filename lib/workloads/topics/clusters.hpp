#pragma once

#include "lib/workloads/topics/problem.hpp"

namespace equirun::topics {

/// Draws a sample of documents by length, and groups them by Ward's method on their tf-idf vectors. Returns a group
/// for each topic, the largest first; if the sample is too small for that, some repeat.
std::vector<std::vector<std::size_t>> cluster_sample(const Problem& problem);

}  // namespace equirun::topics
