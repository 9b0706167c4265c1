#pragma once

#include <fmt/ranges.h>

#include <equirun/report.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/base/text.hpp"

namespace equirun::report {

using Json = nlohmann::ordered_json;

/// A file's name need not be UTF-8, so invalid bytes are replaced.
inline std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Builds the text and the JSON of a Summary side by side.
struct Writer {
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    text += fmt::format(format, std::forward<Args>(args)...);
  }
  void table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows) {
    text += table_text(alignment, rows);
  }
  [[nodiscard]] Summary summary() const { return {text, json_text(json)}; }

  std::string text;
  Json json = Json::object();
};

}  // namespace equirun::report
