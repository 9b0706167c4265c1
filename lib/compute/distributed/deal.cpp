#include "lib/compute/distributed/deal.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/arithmetic.hpp"

namespace equirun::team {

namespace {

/// A smaller gain than this is within the error of the measurements.
constexpr double least_gain = 0.05;

std::size_t parts_within(const Pace& pace, double seconds, std::size_t most) {
  const double turns = std::clamp((seconds - pace.fixed) / pace.each, 0.0, static_cast<double>(most));
  return static_cast<std::size_t>(turns) * pace.at_once;
}

std::vector<std::size_t> deal_round(std::size_t parts, std::span<const Contender> contenders,
                                    std::span<const std::size_t> chosen,
                                    std::span<const std::size_t> so_far) {
  std::vector<std::size_t> counts(contenders.size());
  const auto fill_to = [&](double seconds) {
    std::size_t total = 0;
    for (const std::size_t index : chosen)
      total += counts[index] = parts_within(contenders[index].pace, seconds, parts);
    return total;
  };
  // The longest time that still leaves parts over; those then go one by one to whoever would end first.
  double low = 0;
  double high = contenders[chosen.front()].pace.seconds(parts);
  for (int step = 0; step < 40; ++step) {
    const double middle = (low + high) / 2;
    (fill_to(middle) <= parts ? low : high) = middle;
  }
  for (std::size_t dealt = fill_to(low); dealt < parts; ++dealt) {
    ++counts[std::ranges::min(chosen, {}, [&](std::size_t index) {
      return std::pair(contenders[index].pace.seconds(counts[index] + 1), counts[index] + so_far[index]);
    })];
  }
  return counts;
}

}  // namespace

double Pace::seconds(std::size_t parts) const {
  return parts == 0 ? 0 : fixed + each * static_cast<double>(divide_up(parts, at_once));
}

Deal deal_among(std::span<const std::size_t> rounds, std::span<const Contender> contenders,
                std::span<const std::size_t> chosen) {
  Deal deal;
  std::vector<std::size_t> totals(contenders.size());
  for (const std::size_t parts : rounds) {
    const auto& counts = deal.parts.emplace_back(deal_round(parts, contenders, chosen, totals));
    double slowest = 0;
    for (const std::size_t index : chosen) {
      totals[index] += counts[index];
      slowest = std::max(slowest, contenders[index].pace.seconds(counts[index]));
    }
    deal.seconds += slowest;
  }
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (totals[index] > 0) deal.working.push_back(index);
  }
  return deal;
}

void cut_by_weight(Deal& deal, std::span<const Contender> contenders, std::span<const double> weights) {
  // Crumbs of the average part show the ideal shares.
  constexpr std::size_t crumbs = 64;
  std::vector<Contender> finer(contenders.begin(), contenders.end());
  for (Contender& contender : finer) contender.pace.each /= crumbs;
  const std::size_t all_crumbs = crumbs * weights.size();
  const std::vector<std::size_t> ideal = deal_among({&all_crumbs, 1}, finer, deal.working).parts.front();
  const double crumb = std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(all_crumbs);

  double owed = 0;
  std::size_t next = 0;
  std::size_t waiting = deal.working.size();
  for (const std::size_t index : deal.working) {
    const std::size_t first = next;
    const std::size_t last_cut = weights.size() - --waiting;
    owed += crumb * static_cast<double>(ideal[index]);
    while (next < last_cut && (next == first || waiting == 0 || weights[next] < 2 * owed))
      owed -= weights[next++];
    deal.parts.front()[index] = next - first;
  }
}

Deal best_deal(std::span<const std::size_t> rounds, std::span<const Contender> contenders,
               const MeetingCost& meeting) {
  std::vector<std::size_t> by_speed(contenders.size());
  std::iota(by_speed.begin(), by_speed.end(), 0);
  std::ranges::stable_sort(by_speed, {}, [&](std::size_t index) {
    return contenders[index].pace.seconds(std::ranges::max(rounds));
  });

  Deal best;
  double best_seconds = 0;
  std::vector<std::size_t> chosen;
  for (const std::size_t next : by_speed) {
    const auto rival = [&](std::size_t index) {
      return contenders[index].hardware == contenders[next].hardware;
    };
    if (std::ranges::any_of(chosen, rival)) continue;
    chosen.push_back(next);
    Deal deal = deal_among(rounds, contenders, chosen);
    const double seconds = deal.seconds + static_cast<double>(rounds.size()) * meeting(deal.working);
    if (chosen.size() > 1 && seconds > (1 - least_gain) * best_seconds) continue;
    best = std::move(deal);
    best_seconds = seconds;
  }
  return best;
}

}  // namespace equirun::team
