#include "runtime/core/staging.hpp"

#include <algorithm>

#include "runtime/core/device_state.hpp"

namespace equirun::detail {

bool Staging::write(DeviceState& device, backend::Queue queue, const backend::Range& to, const void* from) {
  if (device.info.type == DeviceType::cpu || to.size_bytes < slot_bytes / 2) return false;
  const std::string_view step = queue == backend::Queue::main ? "write" : "send";
  constexpr unsigned most_threads = 8;  // They fill a bus.
  const unsigned threads =
      device.options.threads != 0 ? device.options.threads : std::thread::hardware_concurrency();
  if (!copiers_) copiers_.emplace(std::min(threads, most_threads));
  for (std::size_t done = 0; done < to.size_bytes; done += slot_bytes) {
    Slot& slot = slots_[next_];
    attempt(device.info, step, [&] {
      if (!slot.memory) slot.memory = device.try_to_pin(slot_bytes);
      if (slot.sent) slot.sent->wait();
    });
    if (!slot.memory) return false;
    const backend::Range part{to.memory, to.offset_bytes + done, std::min(slot_bytes, to.size_bytes - done)};
    copiers_->copy(slot.memory->data(), static_cast<const std::byte*>(from) + done, part.size_bytes);
    device.transfer(step, part.size_bytes,
                    [&] { return slot.sent = device.context->send(queue, part, slot.memory->data()); });
    next_ = (next_ + 1) % slots_.size();
  }
  return true;
}

}  // namespace equirun::detail
