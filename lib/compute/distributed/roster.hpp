#pragma once

#include <equirun/team.hpp>

#include "lib/compute/distributed/deal.hpp"
#include "lib/compute/distributed/group.hpp"
#include "lib/compute/distributed/links.hpp"

namespace equirun::team {

/// One go at a job, for the report.
struct Effort {
  std::vector<double> shares;  ///< For each member.
  std::vector<double> speeds;  ///< Likewise, if they were measured.
  double weight = 1;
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

  void record(const Effort& effort);

  std::vector<Device> devices;
  const Ranks ranks;
  const TeamSplit split;
  std::vector<TeamMember> members;
  Links links;

 private:
  std::size_t first_member_ = 0;
  std::vector<HostBuffer> staging_;
  double total_weight_ = 0;
};

}  // namespace equirun::team
