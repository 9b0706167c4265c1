#include "tools/equirun/terms/parameters.hpp"

#include <charconv>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "tools/equirun/cli/flags.hpp"

namespace equirun::cli {

namespace {

/// As in browsers, a percent sign without two hex digits stands for itself.
std::string decode(std::string_view encoded) {
  std::string text;
  for (const char *at = encoded.data(), *end = at + encoded.size(); at < end;) {
    unsigned char byte = 0;
    const bool escape =
        *at == '%' && end - at >= 3 && std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3;
    text += escape ? static_cast<char>(byte) : *at == '+' ? ' ' : *at;
    at += escape ? 3 : 1;
  }
  return text;
}

}  // namespace

Parameters::Parameters(std::string_view encoded) {
  while (!encoded.empty()) {
    std::string_view pair = io::take_until(encoded, '&');
    if (pair.empty()) continue;
    const std::string name = decode(io::take_until(pair, '='));
    values_[name].push_back(decode(pair));
  }
}

std::vector<std::string> Parameters::repeated(const std::string& name, std::size_t most) {
  std::vector<std::string> values = std::move(values_[name]);
  values_.erase(name);
  require(values.size() <= most, "{} is given {} times, and the limit is {}", name, values.size(), most);
  return values;
}

std::optional<std::string> Parameters::text(const std::string& name) {
  const std::vector<std::string> values = repeated(name, 1);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::uint64_t Parameters::whole(const std::string& name, std::uint64_t fallback, std::uint64_t most) {
  const std::optional<std::string> word = text(name);
  const std::uint64_t value = word ? parse_whole(name, *word, UINT64_MAX) : fallback;
  require(value <= most, "{} is {}, and the limit is {}", name, value, most);
  return value;
}

bool Parameters::toggle(const std::string& name) {
  const std::string word = text(name).value_or("false");
  if (word == "false" || word == "0") return false;
  require(word == "true" || word == "1" || word.empty(), "{} takes true or false, not {}", name,
          io::excerpt(word));
  return true;
}

void Parameters::finish() const {
  if (!values_.empty()) reject("this route has no parameter {}", io::excerpt(values_.begin()->first));
}

}  // namespace equirun::cli
