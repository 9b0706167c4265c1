#include "runtime/core/staging.hpp"

#include <algorithm>
#include <cstring>
#include <future>

#include "runtime/core/device_state.hpp"

namespace equirun::detail {

namespace {

void copy_on_threads(std::byte* to, const std::byte* from, std::size_t size, unsigned most_threads) {
  // A smaller share would not repay its thread.
  const std::size_t parts = std::clamp<std::size_t>(size >> 21, 1, most_threads);
  const auto copy = [=](std::size_t part) {
    const std::size_t first = size * part / parts;
    std::memcpy(to + first, from + first, size * (part + 1) / parts - first);
  };
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part)
    others.push_back(std::async(std::launch::async, copy, part));
  copy(0);
}

}  // namespace

bool Staging::write(DeviceState& device, const backend::Range& to, const void* from) {
  const unsigned threads = device.options.threads != 0 ? device.options.threads
                                                       : std::max(std::thread::hardware_concurrency(), 1U);
  for (std::size_t done = 0; done < to.size_bytes; done += slot_bytes) {
    Slot& slot = slots_[next_];
    attempt(device.info, "write", [&] {
      if (!slot.memory) slot.memory = device.context->pin(slot_bytes);
      if (slot.sent) slot.sent->wait();
    });
    if (!slot.memory) return false;
    const backend::Range part{to.memory, to.offset_bytes + done, std::min(slot_bytes, to.size_bytes - done)};
    copy_on_threads(slot.memory->data(), static_cast<const std::byte*>(from) + done, part.size_bytes,
                    threads);
    device.enqueue("write", [&] {
      return slot.sent = device.context->send(backend::Queue::main, part, slot.memory->data());
    });
    next_ = (next_ + 1) % slots_.size();
  }
  return true;
}

}  // namespace equirun::detail
