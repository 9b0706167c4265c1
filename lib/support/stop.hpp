// Lets one thread abandon a long call that another is making, as Python does on Ctrl-C.
#pragma once

#include <poll.h>

#include <equirun/error.hpp>
#include <stop_token>

namespace equirun {

class Stopped : public Error {
 public:
  Stopped() : Error("the work was stopped") {}
};

/// What this thread's work listens to; by default nothing. parallel_for hands it to its threads.
inline std::stop_token& stop_token_here() {
  thread_local std::stop_token token;
  return token;
}

/// For the steps of a long loop. Throws Stopped.
inline void check_stop() {
  if (stop_token_here().stop_requested()) throw Stopped();
}

/// Before a read that may wait for a pipe. Throws Stopped.
inline void await_input(int descriptor) {
  pollfd input{descriptor, POLLIN};
  while (stop_token_here().stop_possible() && poll(&input, 1, 50) == 0) check_stop();
}

}  // namespace equirun
