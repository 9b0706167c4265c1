#include "lib/compute/distributed/assignment.hpp"

#include <cmath>
#include <numeric>

namespace equirun::distributed {

namespace {

double total_throughput(std::span<const Throughput> throughputs, std::span<const std::size_t> devices) {
  double total = 0;
  for (const std::size_t device : devices) total += throughputs[device].parts_per_second;
  return total;
}

/// Moves the cuts so that the weights, and not the numbers of parts, are in proportion. Each device keeps a part.
void cut_by_weight(Assignment& assignment, std::span<const Throughput> throughputs,
                   std::span<const double> weights) {
  const double weight_per_throughput = std::accumulate(weights.begin(), weights.end(), 0.0) /
                                       total_throughput(throughputs, assignment.working);
  double owed = 0;
  std::size_t next = 0;
  std::size_t waiting = assignment.working.size();
  for (const std::size_t device : assignment.working) {
    const std::size_t first = next;
    const std::size_t last_cut = weights.size() - --waiting;
    owed += weight_per_throughput * throughputs[device].parts_per_second;
    while (next < last_cut && (next == first || waiting == 0 || weights[next] < 2 * owed))
      owed -= weights[next++];
    assignment.parts.front()[device] = next - first;
  }
}

}  // namespace

Assignment assign(const DivisibleWork& work, std::span<const Throughput> throughputs,
                  std::span<const std::size_t> chosen) {
  Assignment assignment;
  const double total = total_throughput(throughputs, chosen);
  std::vector<std::size_t> so_far(throughputs.size());
  for (const std::size_t parts : work.rounds) {
    std::vector<std::size_t>& counts = assignment.parts.emplace_back(throughputs.size());
    std::size_t left = parts;
    for (const std::size_t device : chosen) {
      counts[device] =
          static_cast<std::size_t>(static_cast<double>(parts) * throughputs[device].parts_per_second / total);
      left -= counts[device];
    }
    // What rounding leaves over goes to whichever would finish first, and among equals to the one that has least.
    for (; left > 0; --left) {
      ++counts[std::ranges::min(chosen, {}, [&](std::size_t device) {
        return std::pair(throughputs[device].seconds(counts[device] + 1), so_far[device] + counts[device]);
      })];
    }
    double slowest = 0;
    for (const std::size_t device : chosen) {
      so_far[device] += counts[device];
      slowest = std::max(slowest, throughputs[device].seconds(counts[device]));
    }
    assignment.seconds += slowest;
  }
  for (std::size_t device = 0; device < so_far.size(); ++device) {
    if (so_far[device] > 0) assignment.working.push_back(device);
  }
  if (!work.weights.empty()) cut_by_weight(assignment, throughputs, work.weights);
  return assignment;
}

std::vector<std::size_t> choose_devices(const DivisibleWork& work, std::span<const Throughput> throughputs,
                                        std::span<const std::size_t> hardware, double exchange_seconds) {
  constexpr double least_gain = 0.05;  // A smaller one is within the error of the measurements.
  const std::size_t largest_round = std::ranges::max(work.rounds);
  std::vector<std::size_t> by_speed(throughputs.size());
  std::iota(by_speed.begin(), by_speed.end(), 0);
  std::ranges::stable_sort(by_speed, {},
                           [&](std::size_t device) { return throughputs[device].seconds(largest_round); });

  std::vector<std::size_t> tried;
  std::vector<std::size_t> best;
  double best_seconds = INFINITY;
  for (const std::size_t next : by_speed) {
    if (std::ranges::any_of(tried, [&](std::size_t device) { return hardware[device] == hardware[next]; }))
      continue;
    tried.push_back(next);
    const double exchanges =
        tried.size() == 1 ? 0 : static_cast<double>(work.rounds.size()) * exchange_seconds;
    const double seconds = assign(work, throughputs, tried).seconds + exchanges;
    if (seconds > (1 - least_gain) * best_seconds) continue;
    best = tried;
    best_seconds = seconds;
  }
  return best;
}

}  // namespace equirun::distributed
