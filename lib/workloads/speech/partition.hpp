#pragma once

#include <equirun/matrix_product.hpp>
#include <equirun/team.hpp>

#include "lib/workloads/speech/features.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// Each device takes some of the frames, and every rank gets all.
std::unique_ptr<Featurizer> split_featurizer(distributed::DeviceGroup& group);

/// Each device takes some of a batch's units. Every rank gets the whole gradient, and takes the same step with it.
std::unique_ptr<Networks> split_networks(distributed::DeviceGroup& group, Gemm gemm);

}  // namespace equirun::speech
