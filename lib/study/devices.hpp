#pragma once

#include <equirun/context.hpp>

namespace equirun::bench {

/// every_device(where), and those that fail the probe of their arithmetic too. It runs no kernel on a device that
/// `where` leaves open, so that a driver which crashes fails only its own part of a study.
std::vector<ChosenDevice> listed_devices(const ContextOptions& where);

}  // namespace equirun::bench
