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

/// The least that a launch must move to and from the device's memory, and its arithmetic. An fma counts as two.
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

  /// Tells the profile what a launch does. Without `bytes`, it is taken to pass once over each of its views.
  void counts_as(Work work) const;

 private:
  friend struct detail::DeviceState;

  std::shared_ptr<const detail::DeviceState> device_;
  std::shared_ptr<backend::Marker> marker_;
};

}  // namespace equirun
#pragma GCC visibility pop
