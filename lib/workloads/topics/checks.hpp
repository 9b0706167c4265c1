// Checks of options and results, for the command and the self-test.
#pragma once

#include <equirun/topics.hpp>

namespace equirun {

/// The largest difference between two fits' weights, relative to the weight or, if that is less, to a token.
double worst_relative_error(const TopicFit& fit, const TopicFit& reference);

}  // namespace equirun
