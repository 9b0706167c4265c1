#include "lib/bench/profile.hpp"

#include <algorithm>

namespace equirun::bench {

std::vector<Step> steps_of(std::span<const ProfileEntry> profile, std::size_t runs) {
  std::vector<Step> steps;
  for (const ProfileEntry& entry : profile) {
    auto step = std::ranges::find(steps, entry.name, &Step::name);
    if (step == steps.end()) step = steps.insert(step, {entry.name, entry.is_transfer});
    step->calls += 1;
    step->seconds += static_cast<double>(entry.duration_ns) / 1e9;
    step->bytes += static_cast<double>(entry.work.bytes);
    step->flops += static_cast<double>(entry.work.flops);
  }
  for (Step& step : steps) {
    for (double* total : {&step.calls, &step.seconds, &step.bytes, &step.flops})
      *total /= static_cast<double>(runs);
  }
  std::ranges::stable_sort(steps, std::greater(), &Step::seconds);
  return steps;
}

double seconds_of(std::span<const ProfileEntry> profile, bool transfers) {
  std::uint64_t total_ns = 0;
  for (const ProfileEntry& entry : profile)
    total_ns += entry.is_transfer == transfers ? entry.duration_ns : 0;
  return static_cast<double>(total_ns) / 1e9;
}

}  // namespace equirun::bench
