#pragma once

#include "lib/workloads/topics/problem.hpp"

namespace equirun::topics {

/// All that decides the bits of a sweep, by the names that users know, each before those that may follow from it.
Ranks::Facts settings_of(const Problem& problem, Math math);

/// Throws InputError unless every rank has those settings, and will stop and save at the same sweeps.
void require_same_work(const Problem& problem, Math math);

}  // namespace equirun::topics
