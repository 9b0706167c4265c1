// Cuts a batch's tasks into launches that are too short for a display's watchdog. It changes no bit.
#pragma once

#include <equirun/runtime/device.hpp>

#include "lib/workloads/topics/device/layout.hpp"

namespace equirun::topics {

/// The tasks of one launch: whole groups in the gpu shape.
struct Stint {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t longest = 0;
  std::size_t pairs = 0;
};

struct StintLimits {
  StintLimits(const Device& device, const Variant& variant);

  [[nodiscard]] std::vector<Stint> cut(std::span<const Task> tasks) const;

  std::size_t tasks_per_group;
  std::size_t pairs;
  /// The pairs of one document that a GPU takes in a launch, where each must wait for the one before.
  /// Longer documents have stints of their own.
  std::uint32_t leg = UINT32_MAX;
};

/// How many exceed the limits' leg.
std::size_t long_documents(const Problem& problem, const StintLimits& limits);

/// For the statistics that those documents carry from one launch to the next.
std::size_t carried_bytes(const Variant& variant);

}  // namespace equirun::topics
