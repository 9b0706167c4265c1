#pragma once

#include <functional>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace equirun {

/// How an interface writes an option. `value` is empty unless the message suggests one.
using OptionSpelling = std::function<std::string(std::string_view id, std::string_view value)>;

/// An error, a warning or other text for the user. It refers to options by their ids, so that each interface can
/// print its own names for them. As a string, it has the ids, which are the C++ names.
class Message : public std::string {
 public:
  /// In `marked`, a reference to an option is "\1id\2" or "\1id=value\2".
  Message(std::string marked = {});
  Message(const char* marked) : Message(std::string(marked)) {}

  [[nodiscard]] std::string spelled(const OptionSpelling& spelling) const;
  /// For building a longer message.
  [[nodiscard]] const std::string& marked() const { return marked_; }

 private:
  std::string marked_;
};

/// Receives a line for each kind of thing that was skipped, repaired or guessed.
using Warn = std::function<void(const Message&)>;

}  // namespace equirun
#pragma GCC visibility pop
