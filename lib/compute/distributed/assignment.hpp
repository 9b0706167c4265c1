// Which device does how much. It is arithmetic on times that all ranks share, so each comes to the same answer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace equirun::distributed {

/// Work in parts of about equal size, whose results do not depend on the device that does them.
struct DivisibleWork {
  /// The parts in each round; at least one in all. Devices wait for each other after a round.
  std::vector<std::size_t> rounds;
  std::uint64_t bytes = 0;      ///< What the devices exchange or merge after a round.
  double part_size = 1;         ///< In the same unit as Sample::part_size.
  std::vector<double> weights;  ///< Of each part, if there is one round and they are not quite equal.
};

struct Throughput {
  double parts_per_second = 1;
  /// No share takes less, since launches have a fixed cost and one part may leave most cores unused.
  double one_part_seconds = 0;

  [[nodiscard]] double seconds(std::size_t parts) const {
    return parts == 0 ? 0 : std::max(one_part_seconds, static_cast<double>(parts) / parts_per_second);
  }
};

struct Assignment {
  std::vector<std::vector<std::size_t>> parts;  ///< By round, then by global device.
  std::vector<std::size_t> working;             ///< The devices that have any, in order.
  double seconds = 0;                           ///< Of the slowest in each round, added up.
};

/// Divides each round among the `chosen` devices, in proportion to their throughputs.
Assignment assign(const DivisibleWork& work, std::span<const Throughput> throughputs,
                  std::span<const std::size_t> chosen);

/// The fastest device, and as many of the next fastest as shorten the work by 5%, where several must also pay
/// `exchange_seconds` in each round. Of devices with the same number in `hardware`, only the fastest is considered.
std::vector<std::size_t> choose_devices(const DivisibleWork& work, std::span<const Throughput> throughputs,
                                        std::span<const std::size_t> hardware, double exchange_seconds);

}  // namespace equirun::distributed
