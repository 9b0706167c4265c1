#pragma once

#include <equirun/team.hpp>

#include "lib/team/deal.hpp"
#include "lib/team/group.hpp"

namespace equirun::team {

/// The time for some bytes to make a round trip.
struct Link {
  double latency = 0;
  double per_byte = 0;

  [[nodiscard]] double seconds(std::uint64_t bytes) const {
    return latency + per_byte * static_cast<double>(bytes);
  }
};

/// What a Team knows. A member is an index into `members`, and a seat one into `devices`.
class Roster {
 public:
  Roster(std::vector<Device> own, const Ranks& all, TeamSplit how);

  [[nodiscard]] World& world() const { return ranks.internals(); }
  [[nodiscard]] std::size_t member_of(std::size_t seat) const { return first_member_ + seat; }
  /// The first member on that member's hardware, in its rank.
  [[nodiscard]] std::size_t hardware_of(std::size_t member) const;

  /// Calls work(seat) for each at the same time, the first on this thread, and rethrows the first one's exception.
  static void each(std::span<const std::size_t> seats, const std::function<void(std::size_t seat)>& work);
  [[nodiscard]] std::vector<std::size_t> all_seats() const;

  /// Pinned memory for a seat's transfers, which is kept since pinning is slow. A larger request replaces it.
  std::span<std::int64_t> staging(std::size_t seat, std::size_t count);

  /// For the report. Each member's share of a job of that `weight`, and its speed if that was measured.
  void record(std::span<const double> shares, double weight, std::span<const double> speeds);

  std::vector<Device> devices;
  const Ranks ranks;
  const TeamSplit split;
  std::vector<TeamMember> members;

  // Empty until the first Gauge has measured them.
  std::vector<Link> device_links;  ///< For each member, to its host and back.
  Link network;                    ///< For a sum over all the ranks.

 private:
  std::size_t first_member_ = 0;
  std::vector<HostBuffer> staging_;
  double total_weight_ = 0;
};

}  // namespace equirun::team
