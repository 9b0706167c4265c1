#pragma once

namespace equirun::cli {

/// From now on, Ctrl-C ends the process at once with status 130.
void handle_interrupts();

/// While one lives, a first Ctrl-C waits, so that no temporary file is left behind.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(const DeferInterrupts&) = delete;
  DeferInterrupts& operator=(const DeferInterrupts&) = delete;
  ~DeferInterrupts();

  /// Whether a Ctrl-C is waiting.
  static bool pending();
  /// Ends the process as Ctrl-C does.
  [[noreturn]] static void leave(bool say_so = true);
};

}  // namespace equirun::cli
