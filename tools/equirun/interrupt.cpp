#include "tools/equirun/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "lib/store/output_file.hpp"

namespace equirun::cli {

namespace {

std::atomic<bool> deferring{false};
std::atomic<bool> waiting{false};

void on_interrupt(int /*signal*/) {
  if (waiting.exchange(true) || !deferring) DeferInterrupts::leave();
}

}  // namespace

void handle_interrupts() {
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

DeferInterrupts::DeferInterrupts() {
  deferring = true;
}

DeferInterrupts::~DeferInterrupts() {
  deferring = false;
  if (waiting) leave();
}

bool DeferInterrupts::pending() {
  return waiting;
}

void DeferInterrupts::leave(bool say_so) {
  store::OutputFile::remove_unfinished();
  constexpr std::string_view message = "\nequirun: interrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), say_so ? message.size() : 0);
  _exit(130);
}

}  // namespace equirun::cli
