#pragma once

#include <equirun/study.hpp>

#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

/// `arguments` is the command line to run on each device, or is empty for the self-test's cases.
std::unique_ptr<Command> compare_command(std::vector<std::string> arguments);

/// Gives `study` hooks that print to the console, and turns its result into JSON, if wanted, and an exit status.
ExitStatus run_study(Console& console, const std::function<StudyResult(StudyHooks)>& study);

/// Runs `work` in a child process, so that a driver which crashes or hangs takes nothing else with it, and hands the
/// lines that it sends to `receive`. Drivers do not survive a fork, so the caller must not have started one.
/// Throws InputError if `work` does, and DeviceError if it throws anything else, crashes, or is silent for too long.
void run_in_subprocess(const std::function<void(const TakeText& send)>& work, const TakeText& receive,
                       double timeout_seconds);

}  // namespace equirun::cli
