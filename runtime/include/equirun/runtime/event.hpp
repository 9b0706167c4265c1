#pragma once

#include <memory>
#include <utility>

namespace equirun {

namespace backend {
class Marker;
}
namespace detail {
struct DeviceState;
}

/// The completion of queued work. A default-constructed event is complete.
class Event {
 public:
  Event() = default;
  Event(std::shared_ptr<const detail::DeviceState> device, std::shared_ptr<backend::Marker> marker)
      : device_(std::move(device)), marker_(std::move(marker)) {}

  /// Blocks until the work, and all before it on its queue, is done. Throws DeviceError if it failed.
  void wait() const;

 private:
  friend struct detail::DeviceState;

  std::shared_ptr<const detail::DeviceState> device_;
  std::shared_ptr<backend::Marker> marker_;
};

}  // namespace equirun
