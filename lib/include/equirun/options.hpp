#pragma once

#include <equirun/message.hpp>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// One field of a struct of options, as users see it. The command's flags and Python's parameters are made from these.
struct Option {
  std::string id;
  std::string group;  ///< Its heading in the help.
  /// Of a value: "N" is a whole number, "X" a real one, "a|b" a choice, and "FILE" or the like is text.
  /// It is empty for a switch, whose values are "yes" and "no".
  std::string kind;
  Message help;                  ///< It ends with the default.
  bool is_list = false;          ///< Each `set` adds an item.
  bool comma_separated = false;  ///< In a command line, one word may hold several items.

  std::function<void(const std::string&)> set;  ///< Throws InputError for text that is no value of this kind.
  std::function<std::string()> get;             ///< Gives text for `set`, or none if the option is unset.
  std::function<void()> check;  ///< Throws InputError if the value is out of range. It may be null.
};

/// What `options_of` gives for a struct of options, which must outlive it.
struct OptionList {
  std::vector<Option> all;

  /// These throw InputError for an id that the list lacks.
  Option& operator[](std::string_view id);
  [[nodiscard]] OptionList only(std::initializer_list<std::string_view> ids);
  [[nodiscard]] OptionList without(std::initializer_list<std::string_view> ids);

  /// Throws InputError for the first value that is out of range.
  void validate() const;
};

}  // namespace equirun
#pragma GCC visibility pop
