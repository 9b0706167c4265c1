#include <cerrno>
#include <csignal>
#include <cstdio>
#include <equirun/error.hpp>
#include <system_error>

#include "tools/equirun/commands.hpp"
#include "tools/equirun/interrupt.hpp"

namespace {

using namespace equirun::cli;

ExitStatus fail(const char* message, ExitStatus status) {
  std::fprintf(stderr, "equirun: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  handle_interrupts();
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit then fails the write, which cleans up.
  try {
    const std::unique_ptr<Command> command = parse_command({argv + 1, argv + argc});
    const ExitStatus status = command ? command->run() : exit_done;
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const equirun::InputError& error) {
    return fail(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", exit_failure);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_failure);
  }
}
