#pragma once

#include <equirun/error.hpp>
#include <string>

#include "tests/support/files.hpp"

namespace equirun::test {

inline std::string without_folder(std::string message, const TempDir& folder) {
  const std::string prefix = folder.path() + '/';
  for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;)
    message.erase(at, prefix.size());
  return message;
}

/// What `action` gives, or else "error: " and its InputError's message.
template <class Action>
std::string outcome(const TempDir& folder, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    return "error: " + without_folder(error.what(), folder);
  }
}

inline std::string repeat(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

}  // namespace equirun::test
