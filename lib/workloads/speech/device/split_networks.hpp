#pragma once

#include <equirun/matrix_product.hpp>
#include <equirun/team.hpp>

#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// Each device takes some of a batch's units. Every rank gets the whole gradient, and takes the same step with it.
std::unique_ptr<Networks> split_networks(team::Roster& roster, Gemm gemm);

}  // namespace equirun::speech
