#pragma once

#include <equirun/matrix_product.hpp>
#include <equirun/team.hpp>

#include "lib/workloads/speech/features.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// Divides the frames among the devices. Every rank gets the whole result.
std::unique_ptr<Featurizer> split_featurizer(distributed::DeviceGroup& group);

/// Data parallelism over a batch's shards. Every rank gets the whole gradient, and so takes the same step.
std::unique_ptr<Networks> split_networks(distributed::DeviceGroup& group, Gemm gemm);

}  // namespace equirun::speech
