// Several devices that share a workload, in one process or on several machines. The bits are those of one device.
#pragma once

#include <equirun/ranks.hpp>
#include <equirun/runtime/device.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace distributed {
class DeviceGroup;
}

/// `automatic` times a sample of the work on each device, and leaves out any that would slow the job.
/// `even` gives all the same share.
enum class TeamSplit { automatic, even };

struct ChosenDevice {
  DeviceInfo info;
  std::optional<Shape> shape;
};

/// This rank's devices. `selector` is "all", or a list such as "cuda:0,cpu" of what find_device takes, each perhaps
/// ending in "/cpu" or "/gpu" for a shape. The ranks of a host take the devices in turn, and share them if there are
/// too few. For them, "auto" and "gpu" stand for all devices of the type that they would pick.
std::vector<ChosenDevice> find_devices(std::string_view selector, const Ranks& ranks = {},
                                       const DeviceOptions& options = {});

/// A device of some rank, and what it has done.
struct TeamMember {
  unsigned rank = 0;
  std::string host;
  DeviceInfo device;  ///< Its names, type and compute units only.
  Shape shape = Shape::cpu;
  double share = 0;             ///< Of the work so far. It is 0 for a device that was left idle.
  std::optional<double> speed;  ///< As measured, where the fastest has 1.
};

/// With several ranks, each makes one, and hands it to the same workloads with the same input and options.
/// Each rank gets the result, unless a workload says otherwise, and only rank 0 reads and writes checkpoints.
/// It belongs to one thread at a time.
class Team {
 public:
  explicit Team(std::vector<Device> devices, const Ranks& ranks = {}, TeamSplit split = TeamSplit::automatic);
  /// Opens this rank's part of what `selector` names.
  explicit Team(std::string_view selector, const DeviceOptions& options = {}, const Ranks& ranks = {},
                TeamSplit split = TeamSplit::automatic);
  Team(Team&&) noexcept;
  Team& operator=(Team&&) noexcept;
  ~Team();

  /// This rank's.
  [[nodiscard]] std::span<Device> devices();
  [[nodiscard]] const Ranks& ranks() const;
  /// Every rank's devices, in order.
  [[nodiscard]] const std::vector<TeamMember>& members() const;
  /// The device, if the whole team is just one; otherwise null.
  [[nodiscard]] Device* only_device();

  [[nodiscard]] distributed::DeviceGroup& internals() const { return *group_; }

 private:
  std::unique_ptr<distributed::DeviceGroup> group_;
};

/// Opens them. Unless the options say how many threads, a CPU device gets Ranks::cores().
std::vector<Device> open_devices(std::span<const ChosenDevice> chosen, DeviceOptions options = {},
                                 const Ranks& ranks = {});

}  // namespace equirun
#pragma GCC visibility pop
