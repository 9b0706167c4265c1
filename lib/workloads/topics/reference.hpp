#pragma once

#include <memory>

#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// The textbook algorithms. `cvb` and `cvb0` are sequential, or, to check a device digit by digit, keep the words
/// frozen within the blocks of documents that `block_ends` gives.
std::unique_ptr<Trainer> make_reference(const Problem& problem, std::vector<std::size_t> block_ends = {});

}  // namespace equirun::topics
