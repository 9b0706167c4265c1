#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <equirun/error.hpp>
#include <system_error>

#include "tools/equirun/cli/agreement.hpp"
#include "tools/equirun/cli/interrupt.hpp"
#include "tools/equirun/cli/workload_command.hpp"

namespace {

using namespace equirun::cli;
using equirun::Ranks;

ExitStatus run_arguments(const std::vector<std::string>& arguments, Ranks& ranks) {
  if (ranks.rank() != 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot open /dev/null");
  require_same_arguments(ranks, arguments);
  const std::unique_ptr<Command> command = parse_command(arguments);
  if (auto* workload = dynamic_cast<WorkloadCommand*>(command.get())) {
    workload->ranks = ranks;
    return workload->run();
  }
  // Other commands have nothing to share out, so rank 0 runs them alone.
  const bool first = ranks.rank() == 0;
  std::exchange(ranks, {}).finish();
  return command && first ? command->run() : exit_done;
}

ExitStatus fail(const Ranks& ranks, const std::string& message, ExitStatus status) {
  if (ranks.count() > 1) ranks.fail(status, message);
  std::fprintf(stderr, "equirun: %s\n", message.c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  guard_streams();
  handle_interrupts();
  // PoCL compiles each kernel once for the binary that we cache, and again for each size of group, which gains
  // our kernels nothing. The library leaves this to its user, since it holds for the whole process.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  Ranks ranks;
  try {
    ranks = Ranks::join();
    const ExitStatus status = run_arguments({argv + 1, argv + argc}, ranks);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category());
    if (std::ferror(stdout) != 0) throw std::system_error(EIO, std::generic_category());
    ranks.finish();
    return status;
  } catch (const equirun::InputError& error) {
    return fail(ranks, error.message().spelled(flag_of), exit_bad_input);
  } catch (const equirun::Error& error) {
    return fail(ranks, error.message().spelled(flag_of), exit_failure);
  } catch (const std::bad_alloc&) {
    return fail(ranks, "out of memory", exit_failure);
  } catch (const std::system_error& error) {
    if (std::ferror(stdout) == 0) return fail(ranks, error.what(), exit_failure);
    return fail(ranks, "cannot write to standard output: " + error.code().message(), exit_failure);
  } catch (const std::exception& error) {
    return fail(ranks, error.what(), exit_failure);
  }
}
