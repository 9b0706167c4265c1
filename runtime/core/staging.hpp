#pragma once

#include <array>

#include "runtime/core/backend.hpp"
#include "runtime/core/copiers.hpp"

namespace equirun::detail {

struct DeviceState;

/// Large writes to a device with memory of its own. A driver copies pageable memory on one thread, at a tenth
/// of the bus's speed, and only once the queue has drained. This copies it to a ring of pinned buffers on
/// several threads, while earlier work still runs.
class Staging {
 public:
  static constexpr std::size_t slot_bytes = std::size_t{8} << 20;

  /// Returns false, and leaves the write to the caller, if it is small, or for a CPU, or without pinned memory.
  bool write(DeviceState& device, backend::Queue queue, const backend::Range& to, const void* from);

 private:
  struct Slot {
    std::unique_ptr<backend::Pinned> memory;
    std::shared_ptr<backend::Marker> sent;
  };

  std::array<Slot, 4> slots_;
  std::size_t next_ = 0;
  std::optional<Copiers> copiers_;
};

}  // namespace equirun::detail
