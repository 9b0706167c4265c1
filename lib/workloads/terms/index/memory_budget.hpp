#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <equirun/host_context.hpp>
#include "lib/base/host_memory.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/store/spill.hpp"

namespace equirun::terms {

/// Keeps indexing within the context's host_memory. Each stage says what it must hold; the arrays that can be spilled
/// have the rest, and go to disk once that is too little.
class MemoryBudget {
 public:
  explicit MemoryBudget(const HostContext& context)
      : limit_bytes_(context.host_memory),
        threads_(thread_count(context.threads)),
        spills_(context.scratch) {}

  [[nodiscard]] store::SpillArea& spills() { return spills_; }
  [[nodiscard]] unsigned threads() const { return threads_; }

  /// For what is held throughout.
  void set_aside(std::uint64_t bytes) { fixed_bytes_ += bytes; }

  void end_reading() { reading_ = false; }

  /// Throws InputError unless `bytes` fit. For any thread.
  void require(std::uint64_t bytes) const {
    require_host_memory(fixed_bytes_ + bytes, limit_bytes_,
                        reading_ ? "; the posts still unread may need more" : "");
  }

  /// The same, and makes room for them and for the spills to grow by `spill_bytes`.
  void claim(std::uint64_t bytes, std::uint64_t spill_bytes = 0) {
    require(bytes);
    if (fixed_bytes_ + bytes + spills_.memory_bytes() + spill_bytes > comfortable_bytes())
      spills_.move_to_disk();
  }

  /// How many threads can each take `bytes` beside `shared_bytes`; at least one.
  [[nodiscard]] unsigned threads_for(std::uint64_t bytes, std::uint64_t shared_bytes) const {
    const std::uint64_t spare =
        comfortable_bytes() - std::min(comfortable_bytes(), fixed_bytes_ + shared_bytes);
    return static_cast<unsigned>(std::clamp<std::uint64_t>(spare / (bytes + 1), 1, threads_));
  }

 private:
  /// Without a limit, half of the machine is left to others and to the file cache.
  [[nodiscard]] std::uint64_t comfortable_bytes() const {
    return limit_bytes_ != 0 ? limit_bytes_ : installed_memory_bytes() / 2;
  }

  std::uint64_t fixed_bytes_ = std::uint64_t{16}
                               << 20;  ///< The code, the libraries and the reader's buffers.
  std::uint64_t limit_bytes_;
  unsigned threads_;
  bool reading_ = true;
  store::SpillArea spills_;
};

}  // namespace equirun::terms
