#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "lib/base/require.hpp"

namespace equirun::io {

/// `text` with control characters, line breaks and invalid UTF-8 escaped as \xNN.
std::string printable(std::string_view text);

/// A value from a file, printable, shortened and in quotes.
std::string excerpt(std::string_view value);

/// The excerpts of the first `most` of `count` values, and how many more there are; or "none".
std::string excerpt_list(std::size_t count, std::size_t most,
                         const std::function<std::string_view(std::size_t)>& value);

/// The file name for input that a caller passes in memory. Messages give an index from 0 in place of a line.
inline constexpr const char* held_input = OPTION("input");

/// Where something was read. Line 0 stands for the whole file.
struct Place {
  std::string_view file;
  std::uint64_t line = 0;

  [[nodiscard]] std::string text() const;
};

template <class... Args>
[[noreturn]] void reject_at(Place place, fmt::format_string<Args...> message, Args&&... args) {
  reject("{}: {}", place.text(), fmt::format(message, std::forward<Args>(args)...));
}

/// Gathers warnings from any thread. The report does not depend on the order in which they came.
class Warnings {
 public:
  /// Unless `counted`, the report names only the first line.
  void add(Place place, const std::string& message, bool counted = true);
  /// `print` may be null. Gives one line for each message and file; past the first few files, one line counts the rest.
  void report(const Warn& print) const;
  /// Like report, but leaves out what earlier calls of report_new have printed.
  void report_new(const Warn& print);

 private:
  struct Tally {
    std::uint64_t first_line = UINT64_MAX;
    std::uint64_t count = 0;
    bool reported = false;
  };
  std::mutex mutex_;
  std::map<std::string, std::map<std::string, Tally>> by_message_and_file_;
};

}  // namespace equirun::io
