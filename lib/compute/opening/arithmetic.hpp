#pragma once

#include "lib/compute/source.hpp"

namespace equirun::opening {

/// The program that probe_arithmetic runs.
inline Source arithmetic_probe_source(const KernelTarget& target) {
  return embedded_source("study/probe.cl", target);
}

}  // namespace equirun::opening
