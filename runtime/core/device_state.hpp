#pragma once

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "runtime/core/backend.hpp"
#include "runtime/core/fork.hpp"
#include "runtime/core/staging.hpp"

namespace equirun::detail {

/// The lowered budget after the driver last refused memory, and when it expires.
struct Shortage {
  std::uint64_t budget = UINT64_MAX;
  std::chrono::steady_clock::time_point until;
  bool warned = false;
};

/// Shared by a Device and all that was made from it.
struct DeviceState : std::enable_shared_from_this<DeviceState> {
  DeviceState() = default;
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  /// A send may still be reading the staging memory.
  ~DeviceState() {
    if (context) drain();
  }

  DeviceInfo info;
  DeviceOptions options;
  std::unique_ptr<backend::Context> context;
  Staging staging;
  std::atomic<std::uint64_t> memory_bytes{0};  // Buffers may be dropped on any thread.
  std::uint64_t memory_share = UINT64_MAX;
  Shortage shortage;
  DeviceUsage usage;
  TunedSettings tuning;
  std::vector<std::pair<ProfileEntry, std::shared_ptr<backend::Marker>>> profile;

  /// Checks that the region is this device's.
  [[nodiscard]] backend::Range range(const Region& region, std::string_view step) const;

  /// Checks that the event is this device's, and makes the queue's later work wait for it.
  void await(backend::Queue queue, const Event& event, std::string_view step);
  [[nodiscard]] Event mark(backend::Queue queue, std::string_view step);

  /// Null if pinning fails, which is no error: pageable memory is only slower.
  [[nodiscard]] std::unique_ptr<backend::Pinned> try_to_pin(std::size_t size_bytes) const;
  /// Waits for every queue, and ignores failures.
  void drain() const noexcept;

  /// Runs a back-end call that queues work, and notes it for the profile.
  template <class Call>
  Event enqueue(std::string_view step, std::uint64_t bytes, const Call& call);
  /// The same for a copy to or from the host.
  template <class Call>
  Event transfer(std::string_view step, std::uint64_t bytes, const Call& call) {
    try {
      Event done = enqueue(step, bytes, call);
      if (options.profile) profile.back().first.is_transfer = true;
      return done;
    } catch (const DeviceError&) {
      drain();  // The copy may have been queued, and the caller has no event to wait for.
      throw;
    }
  }
};

struct Allocation {
  Allocation(std::shared_ptr<DeviceState> owner, std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { device->memory_bytes -= size_bytes; }

  std::shared_ptr<DeviceState> device;
  std::size_t size_bytes;
  std::unique_ptr<backend::Memory> memory;
};

/// Runs a back-end call, adding the device and the step to any failure.
template <class Call>
auto attempt(const DeviceInfo& device, std::string_view step, const Call& call) {
  require_unforked();
  const auto with_context = [&](const Error& error) {
    return fmt::format("{} ({}): {}: {}", device.id, device.name, step, error.what());
  };
  try {
    return call();
  } catch (const DeviceMemoryError& error) {
    throw DeviceMemoryError(with_context(error));
  } catch (const DeviceError& error) {
    throw DeviceError(with_context(error));
  }
}

template <class Call>
Event DeviceState::enqueue(std::string_view step, std::uint64_t bytes, const Call& call) {
  std::shared_ptr<backend::Marker> marker = attempt(info, step, call);
  marker->work.bytes = bytes;
  if (options.profile) profile.emplace_back(ProfileEntry{std::string(step)}, marker);
  return {shared_from_this(), std::move(marker)};
}

}  // namespace equirun::detail
