#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace equirun::team {

class Roster;

/// What it costs a team to exchange sums, by timing that.
class Links {
 public:
  /// Every rank calls this. It measures the first time, and again for far more bytes.
  void measure(Roster& roster, std::uint64_t bytes);

  /// For devices on these ranks, which ascend.
  [[nodiscard]] double seconds(std::span<const unsigned> ranks, std::uint64_t bytes) const;

 private:
  struct Link {
    double latency = 0;
    double per_byte = 0;

    [[nodiscard]] double seconds(std::uint64_t bytes) const {
      return latency + per_byte * static_cast<double>(bytes);
    }
  };

  /// `seconds(some)` times so many sums.
  template <class Seconds>
  static Link link_of(std::size_t count, const Seconds& seconds);
  static Link within_rank(Roster& roster, std::size_t count);
  static Link between_ranks(Roster& roster, std::size_t count);

  std::size_t measured_sums_ = 0;
  std::vector<Link> within_;  // For each rank, from its devices and back.
  Link between_;              // For a sum over all the ranks.
};

}  // namespace equirun::team
