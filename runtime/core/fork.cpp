#include "runtime/core/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <equirun/error.hpp>

namespace equirun::detail {

namespace {

std::atomic<bool> forked{false};

}  // namespace

bool is_forked() {
  return forked;
}

void require_unforked() {
  if (!forked) return;
  throw DeviceError(
      "this process was forked from one that had used a device, and drivers do not survive that; "
      "fork before the first use, or start a fresh process");
}

void note_driver_use() {
  require_unforked();
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

}  // namespace equirun::detail
