// Measures the devices on samples of the real work.
#pragma once

#include "lib/compute/distributed/roster.hpp"

namespace equirun::team {

/// The least of several timings, after a run that may compile. `run` waits for its device.
double best_seconds(const std::function<void()>& run);

/// Makes a run over the first `parts` of a job.
using Sample = std::function<std::function<void()>(std::size_t parts)>;
/// Times ever larger samples, of up to `most` parts, until the fixed cost no longer hides that of a part.
Pace pace_of(const Sample& sample, std::size_t most);

/// The members' paces at one kind of work.
class Gauge {
 public:
  using Trial = std::function<Pace(std::size_t seat)>;

  explicit Gauge(Roster& roster) : roster_(roster) {}

  /// For a job of `parts`. Every rank calls this, and runs `trial` on each of its devices, but only the first time,
  /// or if the job is far larger than it was then. With TeamSplit::even it never does, and all paces are the same.
  const std::vector<Pace>& paces(std::size_t parts, const Trial& trial);

 private:
  void level_alike(std::size_t parts);

  Roster& roster_;
  std::vector<Pace> paces_;
  std::size_t measured_parts_ = 0;
};

}  // namespace equirun::team
