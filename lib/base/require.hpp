#pragma once

#include <fmt/core.h>

#include <equirun/error.hpp>
#include <utility>

/// Refers to an option within a message's string literal, as OPTION("min_df") or OPTION("format=lines").
#define OPTION(id) "\1" id "\2"

namespace equirun {

/// OPTION, for an id that is known only at run time.
inline std::string mention(std::string_view id) {
  return fmt::format(OPTION("{}"), id);
}

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// Throws InputError unless `condition` holds. The arguments are evaluated either way.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) reject(message, std::forward<Args>(args)...);
}

}  // namespace equirun
