// How a context's `stop` reaches the loops of a call. Each thread knows its token, so no signature has to carry it.
#pragma once

#include <poll.h>

#include <equirun/error.hpp>
#include <equirun/host_context.hpp>
#include <utility>

namespace equirun {

/// This thread's stop token. parallel_for passes it on to its threads.
inline std::stop_token& stop_token_here() {
  thread_local std::stop_token token;
  return token;
}

/// Sets this thread's token for as long as it lives. Each public function that takes a context begins with one.
class StopScope {
 public:
  /// An empty token defers a stop, for work that may end only at certain points.
  explicit StopScope(std::stop_token token) : outer_(std::exchange(stop_token_here(), std::move(token))) {}
  explicit StopScope(const HostContext& context)
      : StopScope(context.stop.stop_possible() ? context.stop : stop_token_here()) {}
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope() { stop_token_here() = std::move(outer_); }

 private:
  std::stop_token outer_;
};

/// For the steps of a long loop. Throws Stopped.
inline void check_stop() {
  if (stop_token_here().stop_requested()) throw Stopped();
}

/// Tells the context how far the work is, and then calls check_stop.
inline void report_progress(const HostContext& context, const Progress& progress) {
  if (context.progress) context.progress(progress);
  check_stop();
}

/// Waits until a pipe can be read, so that a stop is not missed in a blocking read. Throws Stopped.
inline void await_input(int descriptor) {
  pollfd input{descriptor, POLLIN};
  while (stop_token_here().stop_possible() && poll(&input, 1, 50) == 0) check_stop();
}

}  // namespace equirun
