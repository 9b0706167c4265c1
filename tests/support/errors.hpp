#pragma once

#include <doctest/doctest.h>

#include <string>

namespace equirun::test {

/// The message of the `Expected` that `call` must throw.
template <class Expected, class Call>
std::string message_of(const Call& call) {
  try {
    call();
  } catch (const Expected& error) {
    return error.what();
  }
  FAIL("nothing was thrown");
  return {};
}

}  // namespace equirun::test

// As an argument, the text may be part of a temporary.
#define CHECK_CONTAINS(text, part)                                             \
  [&](const std::string& checked_text) {                                       \
    CHECK_MESSAGE(checked_text.find(part) != std::string::npos, checked_text); \
  }(text)

/// Checks that the statement throws `Expected`, with `part` in its message.
#define CHECK_FAILS(Expected, part, ...) \
  CHECK_CONTAINS(equirun::test::message_of<Expected>([&] { static_cast<void>(__VA_ARGS__); }), part)
