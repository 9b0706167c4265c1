#pragma once

#include "lib/compute/distributed/exchange.hpp"
#include "lib/compute/distributed/gauge.hpp"

namespace equirun::team {

/// Work in parts of about equal size, whose results do not depend on who does them.
struct Job {
  std::vector<std::size_t> rounds;  ///< The parts in each; at least one in all.
  std::uint64_t bytes = 0;          ///< That devices exchange or merge after a round.
  double scale = 1;                 ///< A part's work, against those that were measured.
  std::vector<double> weights;      ///< Of each part, if there is one round and they are not quite equal.
};

/// Neighbouring parts of a round.
struct Share {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - first; }
};

/// The members of a team that work on one job, and their shares, which follow each other in the members' order.
/// Every rank makes the same one.
class Crew {
 public:
  Crew(Roster& roster, std::span<const Pace> paces, const Job& job);

  /// Those that work: of all ranks, and of this one, which may have none.
  [[nodiscard]] const std::vector<std::size_t>& members() const { return deal_.working; }
  [[nodiscard]] const std::vector<std::size_t>& seats() const { return seats_; }
  [[nodiscard]] bool leads(std::size_t seat) const { return roster_.member_of(seat) == members().front(); }
  [[nodiscard]] unsigned leading_rank() const { return roster_.members[members().front()].rank; }

  [[nodiscard]] Share share_of_member(std::size_t member, std::size_t round = 0) const;
  [[nodiscard]] Share share(std::size_t seat, std::size_t round = 0) const {
    return share_of_member(roster_.member_of(seat), round);
  }

  /// For the seats that work; see Roster::each.
  void each(const std::function<void(std::size_t seat)>& work) const { Roster::each(seats_, work); }
  /// Has work(seat) queue a share and say where its sums will be, then makes those the totals. Idle ranks do nothing.
  void add_up(const std::function<Offer(std::size_t seat)>& work) const;
  /// Gives the idle ranks, if there are any, what the others all have.
  void inform(std::span<std::byte> bytes) const;

 private:
  [[nodiscard]] std::vector<unsigned> ranks_of(std::span<const std::size_t> members) const;
  [[nodiscard]] Effort effort_of(std::span<const Contender> contenders, const Job& job) const;

  Roster& roster_;
  Deal deal_;
  Effort effort_;
  std::vector<std::size_t> seats_;
  std::vector<unsigned> ranks_;
};

}  // namespace equirun::team
