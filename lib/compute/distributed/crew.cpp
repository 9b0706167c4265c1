#include "lib/compute/distributed/crew.hpp"

#include <cmath>
#include <numeric>

namespace equirun::team {

Crew::Crew(Roster& roster, std::span<const Pace> paces, const Job& job) : roster_(roster) {
  std::vector<Contender> contenders;
  std::vector<std::size_t> everyone;
  for (Pace pace : paces) {
    pace.each *= job.scale;
    contenders.push_back({pace, roster.hardware_of(everyone.emplace_back(everyone.size()))});
  }
  const bool even = roster.split == TeamSplit::even;
  if (!even) roster.links.measure(roster, job.bytes);
  const auto meeting = [&](std::span<const std::size_t> some) {
    return some.size() == 1 ? 0 : roster.links.seconds(ranks_of(some), job.bytes);
  };
  deal_ = even ? deal_among(job.rounds, contenders, everyone) : best_deal(job.rounds, contenders, meeting);
  if (!job.weights.empty()) cut_by_weight(deal_, contenders, job.weights);
  ranks_ = ranks_of(members());
  for (const std::size_t seat : roster.all_seats()) {
    if (std::ranges::binary_search(members(), roster.member_of(seat))) seats_.push_back(seat);
  }
  effort_ = effort_of(contenders, job);
  roster.record(effort_);
}

std::vector<unsigned> Crew::ranks_of(std::span<const std::size_t> members) const {
  std::vector<unsigned> ranks;
  for (const std::size_t member : members) {
    const unsigned rank = roster_.members[member].rank;
    if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
  }
  return ranks;
}

Effort Crew::effort_of(std::span<const Contender> contenders, const Job& job) const {
  const std::size_t parts = std::reduce(job.rounds.begin(), job.rounds.end());
  Effort effort{std::vector<double>(contenders.size())};
  for (const std::vector<std::size_t>& round : deal_.parts) {
    for (const std::size_t member : members())
      effort.shares[member] += static_cast<double>(round[member]) / static_cast<double>(parts);
  }
  if (roster_.split == TeamSplit::even) return effort;
  effort.weight = INFINITY;
  for (const Contender& contender : contenders)
    effort.weight = std::min(effort.weight, contender.pace.seconds(parts));
  for (const Contender& contender : contenders)
    effort.speeds.push_back(effort.weight / contender.pace.seconds(parts));
  return effort;
}

Share Crew::share_of_member(std::size_t member, std::size_t round) const {
  const std::span<const std::size_t> before = std::span(deal_.parts[round]).first(member);
  const std::size_t first = std::reduce(before.begin(), before.end());
  return {first, first + deal_.parts[round][member]};
}

void Crew::add_up(const std::function<Offer(std::size_t)>& work) const {
  roster_.record(effort_);
  std::vector<Offer> offers(seats_.size());
  each([&](std::size_t seat) { offers[std::ranges::find(seats_, seat) - seats_.begin()] = work(seat); });
  if (seats_.empty() || members().size() == 1) return;
  Group alone;
  exchange(roster_, ranks_.size() == 1 ? alone : roster_.world().among(ranks_), offers);
}

void Crew::inform(std::span<std::byte> bytes) const {
  if (ranks_.size() < roster_.ranks.count()) roster_.world().broadcast(bytes, leading_rank());
}

}  // namespace equirun::team
