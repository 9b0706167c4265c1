#include "lib/team/crew.hpp"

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
  deal_ =
      roster.split == TeamSplit::even
          ? deal_among(job.rounds, contenders, everyone)
          : best_deal(job.rounds, contenders, [&](auto some) { return meeting_seconds(some, job.bytes); });
  if (!job.weights.empty()) cut_by_weight(deal_, contenders, job.weights);
  ranks_ = ranks_of(members());
  for (const std::size_t seat : roster.all_seats()) {
    if (std::ranges::binary_search(members(), roster.member_of(seat))) seats_.push_back(seat);
  }
  record(contenders, job);
}

std::vector<unsigned> Crew::ranks_of(std::span<const std::size_t> members) const {
  std::vector<unsigned> ranks;
  for (const std::size_t member : members) {
    const unsigned rank = roster_.members[member].rank;
    if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
  }
  return ranks;
}

double Crew::meeting_seconds(std::span<const std::size_t> members, std::uint64_t bytes) const {
  if (members.size() == 1) return 0;
  double seconds = 0;
  for (const std::size_t member : members)
    seconds = std::max(seconds, roster_.device_links[member].seconds(bytes));
  // In a sum over n ranks, each sends 2 (n - 1) / n of the bytes.
  const auto sent = [](std::size_t ranks) { return 1 - 1 / static_cast<double>(ranks); };
  if (const std::size_t ranks = ranks_of(members).size(); ranks > 1)
    seconds += roster_.network.seconds(bytes) * sent(ranks) / sent(roster_.ranks.count());
  return seconds;
}

void Crew::record(std::span<const Contender> contenders, const Job& job) const {
  const std::size_t parts = std::reduce(job.rounds.begin(), job.rounds.end());
  std::vector<double> shares(contenders.size());
  double fastest = INFINITY;
  for (std::size_t member = 0; member < shares.size(); ++member) {
    for (const auto& round : deal_.parts)
      shares[member] += static_cast<double>(round[member]) / static_cast<double>(parts);
    fastest = std::min(fastest, contenders[member].pace.seconds(parts));
  }
  if (roster_.split == TeamSplit::even) return roster_.record(shares, 1, {});
  std::vector<double> speeds;
  for (const Contender& contender : contenders) speeds.push_back(fastest / contender.pace.seconds(parts));
  roster_.record(shares, fastest, speeds);
}

Share Crew::share_of_member(std::size_t member, std::size_t round) const {
  const std::span<const std::size_t> before = std::span(deal_.parts[round]).first(member);
  const std::size_t first = std::reduce(before.begin(), before.end());
  return {first, first + deal_.parts[round][member]};
}

void Crew::add_up(const std::function<Offer(std::size_t)>& work) const {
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
