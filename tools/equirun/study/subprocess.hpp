// Work in a process of its own, so that a driver which crashes or hangs takes nothing else with it.
// Drivers do not survive a fork, so the caller must not have started one.
#pragma once

#include <functional>

#include "lib/study/results.hpp"
#include "tools/equirun/cli/shared_flags.hpp"

namespace equirun::cli {

using Messages = std::function<void(const Json&)>;

/// Runs `work` in a child, and hands its messages to `receive` as they come. Throws InputError if `work` does, and
/// DeviceError if it throws anything else, crashes, or is silent for `patience_seconds`.
void run_apart(const std::function<void(const Messages& send)>& work, const Messages& receive,
               double patience_seconds);

/// Describes every_device(choice).
std::vector<bench::DeviceResult> list_apart(const DeviceChoice& choice, double patience_seconds);

/// The options that open one of those.
DeviceOptions options_for(const bench::DeviceResult& device, DeviceOptions options);

/// --timeout.
void add_patience_flag(const Flags& flags, double& seconds);
constexpr double default_patience_seconds = 600;

}  // namespace equirun::cli
