#pragma once

#include <stop_token>

namespace equirun::cli {

/// From now on, an interrupt, which is Ctrl-C or SIGTERM, ends the process at once with status 130.
void handle_interrupts();

/// While one lives, a first interrupt waits, so that a file can be finished.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts();

  /// Asks for a stop once an interrupt is waiting.
  static std::stop_token token();
  /// Ends the process as an interrupt does.
  [[noreturn]] static void leave(bool say_so = true);
};

}  // namespace equirun::cli
