#include "tools/equirun/cli/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <equirun/study.hpp>

#include "tools/equirun/cli/help/help.hpp"

namespace equirun::cli {

std::unique_ptr<Command> parse_command(std::vector<std::string> arguments) {
  std::vector<std::string> compared;
  if (!arguments.empty() && arguments.front() == "compare") {
    // The workload starts after "--", or without one at its own name.
    std::vector<std::string> openings = workload_commands();
    openings.emplace_back("--");
    const auto start = std::ranges::find_first_of(arguments, openings);
    compared.assign(start != arguments.end() && *start == "--" ? start + 1 : start, arguments.end());
    arguments.erase(start, arguments.end());
  }

  std::vector<std::unique_ptr<Command>> commands;
  std::size_t chosen = 0;
  const auto add = [&](const Flags& parent, std::unique_ptr<Command> command) {
    command->declare(parent, [&chosen, index = commands.size()] { chosen = index; });
    commands.push_back(std::move(command));
  };
  const About about{"equirun", "Runs the same workload on any CPU or GPU, and gets the same bits.",
                    "Example:\n  equirun lda fit news.txt --topics 20"};
  const auto declare = [&](Flags top) {
    for (const auto add_family :
         {add_topic_commands, add_terms_commands, add_artmap_commands, add_speech_commands})
      add_family(top, add);
    add_study_commands(top, add, compared);
  };
  // For the build and for the shells' scripts, and so not listed.
  if (!arguments.empty() && (arguments[0] == "__manual" || arguments[0] == "__complete")) {
    const CommandSyntax top = syntax_of(about, declare);
    fmt::print("{}", arguments[0] == "__manual" ? manual_page(top)
                                                : completions(top, std::span(arguments).subspan(1)));
    return nullptr;
  }
  return parse_arguments(about, arguments, declare) ? std::move(commands[chosen]) : nullptr;
}

}  // namespace equirun::cli
