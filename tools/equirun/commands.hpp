#pragma once

#include <equirun/topic_model.hpp>
#include <memory>
#include <string>
#include <vector>

#include "tools/equirun/flags.hpp"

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

std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> compare_command(std::vector<std::string> workload_arguments);
/// `method` is the default of lda or of plsa.
std::unique_ptr<Command> topic_fit_command(TopicMethod method);
std::unique_ptr<Command> topic_update_command(TopicMethod method);
std::unique_ptr<Command> topic_infer_command(TopicMethod method);
std::unique_ptr<Command> terms_index_command();
std::unique_ptr<Command> terms_update_command();
std::unique_ptr<Command> terms_hot_command();
std::unique_ptr<Command> terms_serve_command();
std::unique_ptr<Command> artmap_fit_command();
std::unique_ptr<Command> artmap_update_command();
std::unique_ptr<Command> artmap_predict_command();
std::unique_ptr<Command> speech_fit_command();
std::unique_ptr<Command> speech_predict_command();
std::unique_ptr<Command> speech_detect_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> report_command();

/// The command that the arguments name, ready to run; or null if they only asked for help.
std::unique_ptr<Command> parse_command(std::vector<std::string> arguments);

}  // namespace equirun::cli
