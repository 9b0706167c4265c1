#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "lib/base/stopwatch.hpp"
#include "lib/compute/primitives/programs.hpp"
#include "lib/study/measure.hpp"

namespace equirun::bench {

namespace {

class Prober {
 public:
  explicit Prober(Device& device) : device_(device) {}

  void time_copies(Limits& limits) {
    // Well beyond any cache, where the memory allows.
    const std::size_t bytes = std::bit_floor(
        std::min<std::uint64_t>({256 << 20, device_.memory_budget() / 2, device_.info().max_buffer_bytes}));
    std::vector<std::uint32_t> words(bytes / sizeof(std::uint32_t));
    std::iota(words.begin(), words.end(), 0);
    auto from = device_.allocate<std::uint32_t>(words.size());
    auto to = device_.allocate<std::uint32_t>(words.size());
    limits.upload_bytes_per_second =
        static_cast<double>(bytes) / best_wall(3, [&] { device_.write(from.view(), words); });

    const LimitKernels kernels(device_, chain_counts[0]);
    limits.copy_bytes_per_second = 2 * static_cast<double>(bytes) / best([&] { kernels.copy(from, to); });
    limits.has_clock = has_clock_;
    if (device_.download(to.view()) != words) throw DeviceError("a plain copy came out wrong");

    constexpr unsigned burst = 500;
    const auto idle = [&] { kernels.idle(from, to); };
    limits.round_trip_seconds = best_wall(200, idle);
    limits.launch_seconds = best_wall(5,
                                      [&] {
                                        for (unsigned count = 0; count < burst; ++count) idle();
                                      }) /
                            burst;
  }

  double fma_rate() {
    double rate = 0;
    for (const unsigned chains : chain_counts) rate = std::max(rate, fma_rate(chains));
    return rate;
  }

 private:
  /// The first fills the 16 registers of AVX2, and the second keeps AVX-512 busy.
  static constexpr std::array chain_counts{6U, 12U};

  double fma_rate(unsigned chains) {
    const LimitKernels kernels(device_, chains);
    const std::size_t groups =
        primitives::info_in_use(device_).compute_units * (device_.info().own_shape() == Shape::cpu ? 16 : 48);
    auto totals = device_.allocate<float>(groups * kernels.group_floats());
    device_.zero(totals.view());
    std::uint32_t steps = 64;
    double flops = 0;
    const auto launch = [&] { flops = kernels.count_by_fma(steps, totals); };
    constexpr std::uint32_t most_steps = 1 << 20;  // A float still counts the total exactly.
    while (steps < most_steps && best_wall(1, launch) < 0.01) steps *= 2;
    const double seconds = best(launch);
    const std::uint32_t expected = chains * steps + chains * (chains - 1) / 2;
    for (const float total : device_.download(totals.view())) {
      if (total != static_cast<float>(expected)) throw DeviceError("a chain of fma came out wrong");
    }
    return flops / seconds;
  }

  /// After a call that is not counted.
  double best_wall(unsigned repeats, const std::function<void()>& work) {
    device_.warm_up(work);
    double least = INFINITY;
    for (; repeats > 0; --repeats) {
      const Stopwatch stopwatch;
      work();
      device_.finish();
      least = std::min(least, stopwatch.seconds());
    }
    return least;
  }

  /// Of one launch, by the device's clock, unless that is plainly wrong, as Mesa 22's is.
  double best(const std::function<void()>& launch) {
    static_cast<void>(device_.take_profile());
    const double wall = best_wall(7, launch);
    double least = wall;
    for (const ProfileEntry& entry : device_.take_profile())
      least = std::min(least, static_cast<double>(entry.duration_ns) / 1e9);
    has_clock_ = has_clock_ && least > wall / 100;
    return has_clock_ ? least : wall;
  }

  Device& device_;
  bool has_clock_ = true;
};

}  // namespace

Limits measure_limits(Device& device) {
  Prober prober(device);
  Limits limits{.flops_per_second = prober.fma_rate()};
  prober.time_copies(limits);
  // Again, since a neighbour on a shared machine can hold half of each core for a second.
  limits.flops_per_second = std::max(limits.flops_per_second, prober.fma_rate());
  return limits;
}

}  // namespace equirun::bench
