#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#pragma GCC visibility push(default)
namespace equirun {

namespace backend {
class Marker;
}
namespace detail {
struct DeviceState;
}

/// A launch's minimum memory traffic, and its floating-point operations. An fma counts as two.
struct Work {
  std::uint64_t bytes = 0;
  std::uint64_t flops = 0;
};

/// The completion of queued work. A default-constructed event is complete.
class Event {
 public:
  Event() = default;
  Event(std::shared_ptr<const detail::DeviceState> device, std::shared_ptr<backend::Marker> marker)
      : device_(std::move(device)), marker_(std::move(marker)) {}

  /// Blocks until the work, and all before it on its queue, is done. Throws DeviceError if it failed.
  void wait() const;

  /// Records a launch's work in the profile. If `bytes` is 0, each of its views counts once.
  void counts_as(Work work) const;

 private:
  friend struct detail::DeviceState;

  std::shared_ptr<const detail::DeviceState> device_;
  std::shared_ptr<backend::Marker> marker_;
};

}  // namespace equirun
#pragma GCC visibility pop
