#include "tools/equirun/cli/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "lib/base/scratch.hpp"

namespace equirun::cli {

namespace {

std::atomic<bool> deferring{false};
// With no callbacks on it, a request takes no lock that a signal could find held.
std::stop_source waiting;  // NOLINT(bugprone-throwing-static-initialization): it only allocates a few bytes.

void on_interrupt(int signal) {
  // Only a second Ctrl-C ends the wait. SIGTERM may come twice, from a scheduler and from the launcher under it.
  const bool first = waiting.request_stop();
  if (deferring && (first || signal == SIGTERM)) return;
  // A launcher also sends SIGTERM to the other ranks when one fails, and only that failure should be printed.
  DeferInterrupts::leave(signal == SIGINT || isatty(STDERR_FILENO) != 0);
}

}  // namespace

void handle_interrupts() {
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

DeferInterrupts::DeferInterrupts() {
  deferring = true;
}

DeferInterrupts::~DeferInterrupts() {
  deferring = false;
  if (waiting.stop_requested()) leave();
}

std::stop_token DeferInterrupts::token() {
  return waiting.get_token();
}

void DeferInterrupts::leave(bool say_so) {
  remove_unfinished_output();
  constexpr std::string_view message = "\nequirun: interrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), say_so ? message.size() : 0);
  _exit(130);
}

}  // namespace equirun::cli
