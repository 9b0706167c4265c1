#include "runtime/core/staging.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/core/device_state.hpp"

namespace equirun::detail {

ParallelCopier::ParallelCopier(unsigned threads) {
  for (unsigned count = 1; count < threads; ++count) {
    workers_.emplace_back([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (posted_.wait(lock, stop, [&] { return remaining_bytes_ != 0; })) copy_chunks(lock);
    });
  }
}

void ParallelCopier::copy_chunks(std::unique_lock<std::mutex>& lock) {
  while (remaining_bytes_ != 0) {
    const std::size_t size = std::min<std::size_t>(remaining_bytes_, 512 << 10);
    const std::size_t first = remaining_bytes_ -= size;
    ++busy_;
    lock.unlock();
    std::memcpy(to_ + first, from_ + first, size);
    lock.lock();
    if (--busy_ == 0) done_.notify_one();
  }
}

void ParallelCopier::copy(std::byte* to, const std::byte* from, std::size_t size_bytes) {
  std::unique_lock lock(mutex_);
  to_ = to;
  from_ = from;
  remaining_bytes_ = size_bytes;
  posted_.notify_all();
  copy_chunks(lock);
  done_.wait(lock, [&] { return busy_ == 0; });
}

bool Staging::write(DeviceState& device, backend::Queue queue, const backend::Range& to, const void* from) {
  if (device.info.type == DeviceType::cpu || to.size_bytes < slot_bytes / 2) return false;
  const std::string_view step = queue == backend::Queue::main ? "write" : "send";
  constexpr unsigned most_threads = 8;  // Enough to saturate the bus.
  const unsigned threads =
      device.options.threads != 0 ? device.options.threads : std::thread::hardware_concurrency();
  if (!copier_) copier_.emplace(std::min(threads, most_threads));
  for (std::size_t done = 0; done < to.size_bytes; done += slot_bytes) {
    Slot& slot = slots_[next_];
    attempt(device.info, step, [&] {
      if (!slot.memory) slot.memory = device.try_to_pin(slot_bytes);
      if (slot.sent) slot.sent->wait();
    });
    if (!slot.memory) return false;
    const backend::Range part{to.memory, to.offset_bytes + done, std::min(slot_bytes, to.size_bytes - done)};
    copier_->copy(slot.memory->data(), static_cast<const std::byte*>(from) + done, part.size_bytes);
    device.transfer(step, part.size_bytes,
                    [&] { return slot.sent = device.context->send(queue, part, slot.memory->data()); });
    next_ = (next_ + 1) % slots_.size();
  }
  return true;
}

}  // namespace equirun::detail
