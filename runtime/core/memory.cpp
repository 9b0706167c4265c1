// A device's memory: the budget, allocation within it, and what to do when less is free than it seemed.
#include <algorithm>

#include "runtime/core/device_state.hpp"

namespace equirun {

namespace detail {

Allocation::Allocation(std::shared_ptr<DeviceState> owner, std::size_t bytes)
    : device(std::move(owner)), size_bytes(bytes), memory(device->context->allocate(bytes)) {
  device->usage.peak_memory_bytes = std::max(device->usage.peak_memory_bytes, device->memory_bytes += bytes);
}

}  // namespace detail

namespace {

/// The driver, the kernels and a display need some of the device's memory.
std::uint64_t usable_part(std::uint64_t bytes) {
  return bytes / 10 * 9;
}

/// OpenCL cannot report free memory, so this allocates as much as it can, up to `most_bytes`, and frees it.
std::uint64_t find_free_bytes(detail::DeviceState& device, std::uint64_t most_bytes) {
  std::vector<std::unique_ptr<backend::Memory>> taken;
  std::uint64_t found = 0;
  for (std::uint64_t size = std::min(most_bytes, device.info.max_buffer_bytes); size > found / 64 + 256;) {
    try {
      taken.push_back(device.context->allocate(size));
      found += size;
      size = std::min(size, most_bytes - found);
    } catch (const DeviceError&) {
      size /= 2;
    }
  }
  return found;
}

}  // namespace

std::uint64_t Device::memory_budget() const {
  const std::uint64_t stated = options().memory_limit == 0
                                   ? usable_part(std::min(info().memory_bytes, state_->memory_share))
                                   : std::min(options().memory_limit, info().memory_bytes);
  return std::max<std::uint64_t>(std::min(stated, state_->shortage.budget), state_->memory_bytes);
}

void Device::set_memory_share(std::uint64_t bytes) {
  state_->memory_share = bytes;
}

std::shared_ptr<const detail::Allocation> Device::allocate_bytes(std::size_t count,
                                                                 std::size_t element_bytes) {
  if (count == 0) return nullptr;
  return detail::attempt(info(), fmt::format("allocate {} x {} bytes", count, element_bytes), [&] {
    if (count > info().max_buffer_bytes / element_bytes) {
      throw DeviceError(fmt::format("its largest buffer is {} bytes", info().max_buffer_bytes));
    }
    const std::uint64_t used = state_->memory_bytes;
    if (count * element_bytes > memory_budget() - used) {
      throw DeviceError(fmt::format("{} bytes of the budget of {} are in use", used, memory_budget()));
    }
    return std::make_shared<const detail::Allocation>(state_, count * element_bytes);
  });
}

void Device::within_free_memory(const std::function<void()>& work, const std::function<void()>& release) {
  using Clock = std::chrono::steady_clock;
  constexpr unsigned most_tries = 6;
  detail::Shortage& shortage = state_->shortage;
  if (Clock::now() > shortage.until) shortage.budget = UINT64_MAX;

  std::string denial;
  for (unsigned tries = 1;; ++tries) {
    try {
      return work();
    } catch (const DeviceMemoryError& error) {
      if (tries == most_tries) throw;
      if (denial.empty()) denial = error.what();
    } catch (const DeviceError& error) {
      if (denial.empty()) throw;
      throw DeviceMemoryError(fmt::format("{}\nWith less memory: {}", denial, error.what()));
    }
    if (release) release();
    // Memory that was dropped is free only once the work that used it is done.
    finish();
    // A second failure suggests fragmentation, so the budget also shrinks by a third.
    const std::uint64_t most = tries == 1 ? UINT64_MAX : memory_budget() / 3 * 2;
    const std::uint64_t used = state_->memory_bytes;
    const std::uint64_t found = used + find_free_bytes(*state_, info().memory_bytes - used);
    if (found == used) throw DeviceMemoryError(denial);
    shortage.budget = std::min(usable_part(found), most);
    shortage.until = Clock::now() + std::chrono::seconds(10);
    if (options().warn && !std::exchange(shortage.warned, true)) {
      options().warn(fmt::format("{} ({}) has only {} MiB of memory to spare; trying smaller pieces",
                                 info().id, info().name, found >> 20));
    }
  }
}

}  // namespace equirun
