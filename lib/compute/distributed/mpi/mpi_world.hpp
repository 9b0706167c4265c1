#pragma once

#include "lib/compute/distributed/communicator.hpp"

namespace equirun::distributed {

/// Whether the environment says that this process is a rank of an MPI job, and perhaps not the only one.
bool under_launcher();

/// Throws SystemError if the plugin is missing, or MPI fails.
std::unique_ptr<World> join_mpi();

}  // namespace equirun::distributed
