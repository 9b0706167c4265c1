#pragma once

#include <equirun/context.hpp>
#include <equirun/report.hpp>
#include <nlohmann/json.hpp>

#include <atomic>
#include "lib/base/text.hpp"

namespace equirun::cli {

using Json = nlohmann::ordered_json;

/// Results go to standard output, and all else to standard error.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase_progress(); }

  /// Sends a context's warnings and progress here.
  void listen_to(ContextOptions& context);
  void warn(const Message& line);
  /// Draws a bar, if standard error is a terminal.
  void show_progress(const Progress& progress);
  void erase_progress();
  /// Prints the text, or with `json` the object, after the version.
  void print(const Summary& summary);

  bool json = false;
  bool quiet = false;

 private:
  ProgressBar bar_;
  std::atomic<bool> drawn_ = false;  // Each device may warn from a thread of its own.
};

OptionList options_of(Console& console);

/// Keeps a file from taking the number of a standard stream that is closed, and so getting its text. Makes a closed
/// pipe or a limit on size fail the write, and not end the process.
void guard_streams();

/// Writes to standard error. A failure there is no reason to give up the work.
void tell(std::string_view text);

void print_json(const Json& object);

/// With its options as flags.
void print_text(const Message& text);
/// Adds the summary's fields to `object`.
void merge(Json& object, const Summary& summary);

}  // namespace equirun::cli
