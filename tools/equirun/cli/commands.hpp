#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/equirun/cli/flags.hpp"

namespace equirun::cli {

enum ExitStatus { exit_done = 0, exit_mismatch = 1, exit_bad_input = 2, exit_failure = 3 };

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// Adds itself to `parent`, with flags that set its members, and `chosen` as its callback.
  virtual void declare(Flags parent, const std::function<void()>& chosen) = 0;
  virtual ExitStatus run() = 0;
};

/// Puts a command under the top level or a family.
using AddCommand = std::function<void(const Flags& parent, std::unique_ptr<Command> command)>;

// Each folder's commands.
void add_topic_commands(Flags top, const AddCommand& add);
void add_terms_commands(Flags top, const AddCommand& add);
void add_artmap_commands(Flags top, const AddCommand& add);
void add_speech_commands(Flags top, const AddCommand& add);
/// `compared` is the command line that `compare` is to run.
void add_study_commands(Flags top, const AddCommand& add, const std::vector<std::string>& compared);

/// The command that the arguments name, ready to run; or null if they only asked for help.
std::unique_ptr<Command> parse_command(std::vector<std::string> arguments);

}  // namespace equirun::cli
