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
};

}  // namespace equirun::cli
