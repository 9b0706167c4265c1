#include "lib/compute/distributed/calibration.hpp"

#include <cmath>

#include "lib/base/stopwatch.hpp"

namespace equirun::distributed {

namespace {

double least_seconds(const std::function<void()>& run) {
  run();  // The first run may compile.
  double least = INFINITY;
  const Stopwatch all;
  for (int runs = 0; runs < 2 || all.seconds() < 0.01; ++runs) {
    const Stopwatch one;
    run();
    least = std::min(least, one.seconds());
  }
  return least;
}

/// Grows the sample until it fills the device, which shows as a time well above that of one part, or until it is slow.
Throughput measure_throughput(const Sample& sample, std::size_t local) {
  const double one_part = least_seconds(sample.prepare(local, 1));
  const double enough = std::clamp(3 * one_part, 0.005, 0.05);
  std::size_t parts = 1;
  double seconds = one_part;
  while (parts < sample.most_parts && seconds < enough) {
    parts = std::min(4 * parts, sample.most_parts);
    seconds = least_seconds(sample.prepare(local, parts));
  }
  return {static_cast<double>(parts) / seconds, one_part};
}

bool same_model(const TeamMember& a, const TeamMember& b) {
  return a.device.name == b.device.name && a.device.backend == b.device.backend &&
         a.device.compute_units == b.device.compute_units && a.shape == b.shape;
}

}  // namespace

std::vector<Throughput> equalize(std::span<const Throughput> measured, std::span<const TeamMember> members,
                                 std::size_t parts) {
  std::vector<Throughput> equal(measured.begin(), measured.end());
  for (std::size_t global = 0; global < members.size(); ++global) {
    for (std::size_t other = 0; other < members.size(); ++other) {
      const double theirs = measured[other].seconds(parts);
      if (same_model(members[global], members[other]) && theirs < equal[global].seconds(parts) &&
          measured[global].seconds(parts) < 1.5 * theirs)
        equal[global] = measured[other];
    }
  }
  return equal;
}

Partition Calibration::divide(const DivisibleWork& work, const Sample& sample) {
  if (group_.split == TeamSplit::even) return {group_, work, throughputs_};
  if (sample.most_parts > 4 * most_parts_) {
    std::vector<Throughput> own(group_.devices.size());
    run_concurrently(group_.locals(),
                     [&](std::size_t local) { own[local] = measure_throughput(sample, local); });
    throughputs_ = equalize(group_.world().join(std::move(own)), group_.members, sample.most_parts);
    most_parts_ = sample.most_parts;
    part_size_ = sample.part_size;
  }
  const double scale = work.part_size / part_size_;
  std::vector<Throughput> scaled;
  scaled.reserve(throughputs_.size());
  for (const Throughput& each : throughputs_)
    scaled.push_back({each.parts_per_second / scale, each.one_part_seconds * scale});
  return {group_, work, scaled};
}

}  // namespace equirun::distributed
