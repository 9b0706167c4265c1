#include "tools/equirun/cli/console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <equirun/version.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/base/option_builder.hpp"
#include "tools/equirun/cli/flags.hpp"

namespace equirun::cli {

void Console::listen_to(ContextOptions& context) {
  context.opening.warn = [this](const std::string& line) { warn(io::printable(line)); };
  context.host.warn = [this](const Message& line) { warn(line); };
  context.host.progress = [this](const Progress& progress) { show_progress(progress); };
}

void Console::warn(const Message& line) {
  erase_progress();
  if (!quiet) tell(fmt::format("equirun: warning: {}\n", line.spelled(flag_of)));
}

void Console::show_progress(const Progress& progress) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (quiet || !on_terminal) return;
  if (const std::optional<std::string> line = bar_.line(progress)) {
    tell(fmt::format("\r{}\x1b[K", *line));
    drawn_ = true;
  }
}

void Console::erase_progress() {
  if (drawn_.exchange(false)) tell("\r\x1b[K");
}

void Console::print(const Summary& summary) {
  erase_progress();
  if (!json) return print_text(summary.text);
  Json object{{"version", version()}};
  merge(object, summary);
  print_json(object);
}

OptionList options_of(Console& console) {
  OptionBuilder add("Output");
  add.toggle("json", console.json, "Print the result as one JSON object");
  add.toggle("quiet", console.quiet, "Print no progress and no warnings");
  return add.list;
}

void guard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Input and output are opened the wrong way round, so that using them still fails.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void tell(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_json(const Json& object) {
  // A file's name need not be UTF-8.
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_text(const Message& text) {
  fmt::print("{}", text.spelled(flag_of));
}

void merge(Json& object, const Summary& summary) {
  object.update(Json::parse(summary.json), true);
}

}  // namespace equirun::cli
