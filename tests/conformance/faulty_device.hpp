// A back end that wraps a real one, and is as awkward as the specifications allow: it holds queued work back until
// someone waits for it, fills new memory with junk, enforces the limits that it claims, and fails on request.
#pragma once

#include <array>
#include <atomic>
#include <equirun/runtime/device.hpp>
#include <memory>

namespace equirun::test {

/// `run` is queued work that fails later, after which the device is lost.
enum class Call { allocate, pin, build, transfer, launch, order, run };
inline constexpr std::array every_call{Call::allocate, Call::pin,   Call::build, Call::transfer,
                                       Call::launch,   Call::order, Call::run};
std::string_view to_string(Call call);

/// What is to go wrong, and what was seen.
struct Faults {
  Call failing = Call::launch;
  std::size_t good_calls = SIZE_MAX;  ///< Of that kind, before one fails.
  bool lasting = true;                ///< Whether all later ones fail too.
  std::uint64_t free_bytes = UINT64_MAX;
  bool eager_sides = false;  ///< The side queues run as early as they may, and not as late.

  std::array<std::atomic<std::size_t>, every_call.size()> calls{};
  std::atomic<std::size_t> injected{0};
  std::atomic<long> handles{0};
  std::atomic<std::uint64_t> held_bytes{0};
  std::atomic<std::uint64_t> largest_buffer{0};

  [[nodiscard]] std::size_t count(Call call) const { return calls[static_cast<std::size_t>(call)]; }
};

/// A real device, with its programs, on which any number of faulty ones are quickly made.
class Underlay {
 public:
  explicit Underlay(const DeviceInfo& real);

  /// It claims to be `posing`. The faults must outlive it.
  [[nodiscard]] Device device(const DeviceInfo& posing, Faults& faults, DeviceOptions options = {}) const;

  const DeviceInfo info;

  struct Real;

 private:
  std::shared_ptr<Real> real_;
};

}  // namespace equirun::test
