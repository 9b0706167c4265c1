// A whole workload in one folder: how many steps the Collatz map takes to bring each number down to 1.
#include <equirun/digest.hpp>

#include "kernels_cl/embedded.hpp"
#include "lib/compute/distributed/partition.hpp"
#include "lib/compute/limits.hpp"
#include "lib/workloads/workload.hpp"

namespace equirun::toy {

std::span<const EmbeddedFile> kernel_files();

namespace {

using u32 = std::uint32_t;
using Steps = std::vector<u32>;

constexpr u32 most_steps = 20;
constexpr TuningParameter piece_kib{"toy.piece_kib", Shape::cpu, {256, 1024}, 1024};

Source collatz_source(const KernelTarget& target) {
  return kernel_source("collatz.cl", kernel_files().front().text, target);
}

Steps reference_steps(std::size_t count) {
  Steps steps(count);
  for (std::size_t at = 0; at < count; ++at) {
    for (std::uint64_t n = at + 1; n != 1 && steps[at] < most_steps; ++steps[at])
      n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  }
  return steps;
}

/// For the numbers after `first`, in pieces that fit the device.
void device_steps(Device& device, std::size_t first, std::span<u32> steps) {
  const auto kernel = device.build(collatz_source(kernel_target(device)))
                          .kernel<Kernel<u32, u32, u32, Out<u32>>>("collatz_steps");
  device.within_free_memory([&] {
    require_memory(device, 64 << 10, "a piece needs");
    const std::size_t piece_bytes =
        std::min<std::uint64_t>(piece_kib.in(device.tuning()) << 10, free_memory(device));
    Buffer<u32> piece = device.allocate<u32>(std::min(steps.size(), piece_bytes / sizeof(u32)));
    for (std::size_t done = 0; done < steps.size(); done += piece.size()) {
      const std::size_t count = std::min(piece.size(), steps.size() - done);
      kernel.launch(device.grid_for(count), narrow<u32>(first + done), narrow<u32>(count), most_steps, piece);
      device.read(piece.slice(0, count), steps.subspan(done, count));
    }
  });
}

Steps count_steps(const Context& context, std::size_t count) {
  if (context.device() == nullptr && context.team() == nullptr) return reference_steps(count);
  Steps steps(count);
  if (context.device() != nullptr) {
    device_steps(*context.device(), 0, steps);
    return steps;
  }
  Team& team = *context.team();
  const distributed::Partition partition(team.internals(), {{count}},
                                         std::vector<distributed::Throughput>(team.members().size()));
  partition.for_each([&](std::size_t local) {
    const distributed::Share share = partition.share(local);
    device_steps(team.devices()[local], share.first, std::span(steps).subspan(share.first, share.size()));
  });
  return steps;
}

class StepsRunner : public workloads::Runner {
 public:
  StepsRunner(Device& device, std::size_t count) : device_(device), count_(count) {}

  void reset() override { steps_.clear(); }
  void run() override { steps_ = count_steps(device_, count_); }
  std::string digest() override { return digest_of(steps_); }
  double error() override { return steps_ == reference_steps(count_) ? 0 : 1; }

 private:
  Device& device_;
  std::size_t count_;
  Steps steps_;
};

}  // namespace

}  // namespace equirun::toy

namespace equirun::workloads {

Workload toy_workload() {
  const auto up_to = [](std::size_t count) {
    return [count](const Context& context) { return Outcome{digest_of(toy::count_steps(context, count))}; };
  };
  const auto input = [](Size size) {
    const auto count = by_size<std::size_t>(size, {1 << 17, 1 << 20, 1 << 23});
    return input_for<toy::StepsRunner>(count, std::make_shared<std::size_t>(count));
  };
  return {.name = "toy",
          .cases = {{Purpose::check, "toy", up_to(10'007)},
                    {Purpose::faults, "toy", up_to(50'021)},
                    {Purpose::simulator, "toy", up_to(37)}},
          .timed_cases = {{"toy-collatz", "toy", "numbers", input, {&toy::piece_kib}}},
          .programs =
              [](const KernelTarget& target, const DeviceInfo& /*info*/) {
                return std::vector<ProgramVariant>{{toy::collatz_source(target)}};
              },
          .tuning = [](const Device& /*device*/) { return std::vector<TuningDefault>{{&toy::piece_kib}}; }};
}

}  // namespace equirun::workloads
