#include "tools/equirun/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/equirun/help/help.hpp"

namespace equirun::cli {

std::unique_ptr<Command> parse_command(std::vector<std::string> arguments) {
  std::vector<std::string> compared;
  if (!arguments.empty() && arguments.front() == "compare") {
    // The workload starts after "--", or without one at its own name.
    auto start = std::find_if(arguments.begin(), arguments.end(), [](const std::string& word) {
      return word == "--" || word == "lda" || word == "plsa" || word == "terms" || word == "artmap" ||
             word == "speech";
    });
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
    add(top, devices_command());
    add(top, check_command());
    add(top, compare_command(compared));
    for (const auto& [method, summary] :
         {std::pair(TopicMethod::lda_stream, "Topics by latent Dirichlet allocation"),
          std::pair(TopicMethod::plsa_sparse, "Topics by probabilistic latent semantic analysis")}) {
      const Flags family = top.family(std::string(workload_name(method)), summary);
      add(family, topic_fit_command(method));
      add(family, topic_infer_command(method));
      add(family, topic_update_command(method));
    }
    const Flags terms = top.family("terms", "Hot terms in a collection of posts");
    add(terms, terms_index_command());
    add(terms, terms_update_command());
    add(terms, terms_hot_command());
    add(terms, terms_serve_command());
    const Flags artmap = top.family("artmap", "Classification and regression by Bayesian ARTMAP");
    add(artmap, artmap_fit_command());
    add(artmap, artmap_update_command());
    add(artmap, artmap_predict_command());
    const Flags speech = top.family("speech", "Learn spoken words, and find them in recordings");
    add(speech, speech_fit_command());
    add(speech, speech_predict_command());
    add(speech, speech_detect_command());
    add(top, show_command());
    add(top, bench_command());
    add(top, tune_command());
    add(top, report_command());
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
