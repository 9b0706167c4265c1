// Who does how much. It is arithmetic on measured times, so every rank comes to the same answer.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace equirun::team {

/// How long a device takes over the parts of a job, which are all about the same work.
struct Pace {
  double each = 1;          ///< In seconds.
  double fixed = 0;         ///< For any number of parts above 0.
  std::size_t at_once = 1;  ///< Parts that take no longer than one.

  [[nodiscard]] double seconds(std::size_t parts) const;
};

struct Contender {
  Pace pace;
  std::size_t hardware = 0;  ///< Equal for those that could only take turns.
};

/// A job goes in rounds, and the devices wait for each other after each.
struct Deal {
  std::vector<std::vector<std::size_t>> parts;  ///< By round, then by contender.
  std::vector<std::size_t> working;             ///< The contenders that have any, in order.
  double seconds = 0;                           ///< Of the slowest in each round, added up.
};

/// Shares out the parts of each round among the `chosen` contenders, so that it ends soonest.
Deal deal_among(std::span<const std::size_t> rounds, std::span<const Contender> contenders,
                std::span<const std::size_t> chosen);

/// For one round whose parts differ in `weights`: moves the cuts to where the work is best shared. None is left idle.
void cut_by_weight(Deal& deal, std::span<const Contender> contenders, std::span<const double> weights);

/// The seconds that these contenders need after a round to combine what they found.
using MeetingCost = std::function<double(std::span<const std::size_t> working)>;

/// Chooses the contenders too: the fastest, and as many more as clearly shorten the job.
Deal best_deal(std::span<const std::size_t> rounds, std::span<const Contender> contenders,
               const MeetingCost& meeting);

}  // namespace equirun::team
