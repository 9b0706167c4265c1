#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/core/backend.hpp"

namespace equirun::detail {

struct DeviceState;

/// A memcpy on a pool of threads. The pool is kept, since starting a thread can take as long as its part of a copy.
class ParallelCopier {
 public:
  /// The caller is one of the `threads`.
  explicit ParallelCopier(unsigned threads);

  void copy(std::byte* to, const std::byte* from, std::size_t size_bytes);

 private:
  /// Returns when no chunk is left to start.
  void copy_chunks(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable done_;
  std::byte* to_ = nullptr;
  const std::byte* from_ = nullptr;
  std::size_t remaining_bytes_ = 0;
  unsigned busy_ = 0;
  std::vector<std::jthread> workers_;
};

/// Speeds up large writes to a device with memory of its own. A driver copies pageable memory on one thread, at a
/// tenth of the bus's speed, and only once the queue has drained. This copies it to a ring of pinned buffers on
/// several threads, while earlier work still runs.
class Staging {
 public:
  static constexpr std::size_t slot_bytes = std::size_t{8} << 20;

  /// Returns false, leaving the write to the caller, if it is small, the device is a CPU, or pinning fails.
  bool write(DeviceState& device, backend::Queue queue, const backend::Range& to, const void* from);

 private:
  struct Slot {
    std::unique_ptr<backend::Pinned> memory;
    std::shared_ptr<backend::Marker> sent;
  };

  std::array<Slot, 4> slots_;
  std::size_t next_ = 0;
  std::optional<ParallelCopier> copier_;
};

}  // namespace equirun::detail
