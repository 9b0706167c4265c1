#pragma once

#include "runtime/core/backend.hpp"

namespace equirun::cuda {

void list(Inventory& inventory);
std::unique_ptr<backend::Context> open(unsigned index, const DeviceOptions& options);

}  // namespace equirun::cuda
