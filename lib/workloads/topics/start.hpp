#pragma once

#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// Writes the tables that training starts from, and has the trainer take them up.
///
/// Every document is spread evenly over the topics. In a fit, each topic leans towards a group of like
/// documents. From noise or single documents, training often ends with two themes in one topic and a third in two.
/// A pair's share is its word's.
void start(Trainer& trainer);

}  // namespace equirun::topics
