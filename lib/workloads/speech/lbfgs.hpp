// Limited-memory BFGS (Nocedal 1980). It is deterministic if the objective is.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace equirun::speech {

/// Gives the value at `point`, and writes the gradient there. An infinite value makes the line search step back.
using Objective = std::function<double(std::span<const float> point, std::span<float> gradient)>;

struct Descent {
  double first_value = 0;
  double last_value = 0;
  std::uint32_t evaluations = 0;
};

/// Improves `point` in at most `iterations` steps, starting with an empty history. It stops early if a line search
/// fails. `progress` gets the number of steps made.
Descent minimise(const Objective& objective, std::vector<float>& point, std::uint32_t iterations,
                 const std::function<void(std::uint32_t)>& progress = {});

/// Summed in an order that depends on the size alone.
double dot(std::span<const float> a, std::span<const float> b);

}  // namespace equirun::speech
