// A driver's threads do not survive fork(), so its calls would hang in the child.
#pragma once

#include <pthread.h>

#include <atomic>
#include <equirun/error.hpp>

namespace equirun::detail {

inline std::atomic<bool> forked{false};

/// Whether this process was forked from one that had started a driver.
inline bool is_forked() {
  return forked;
}

inline void require_unforked() {
  if (!forked) return;
  throw DeviceError(
      "this process was forked from one that had used a device, and drivers do not survive that; "
      "fork before the first use, or start a fresh process");
}

/// Call this before anything that may start a driver. It throws as require_unforked() does.
inline void note_driver_use() {
  require_unforked();
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

}  // namespace equirun::detail
