// Checks of options and results, for the command and the self-test.
#pragma once

#include <equirun/topics.hpp>

namespace equirun {

/// Throws InputError if choose_topics would refuse these.
void validate_topic_counts(const std::vector<std::uint32_t>& counts, TopicOptions options);

/// The largest difference between two fits' weights, relative to the weight or, if that is less, to a token.
double worst_relative_error(const TopicFit& fit, const TopicFit& reference);

}  // namespace equirun
