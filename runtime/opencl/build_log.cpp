#include "runtime/opencl/build_log.hpp"

#include <charconv>

namespace equirun::opencl {

namespace {

std::string source_location(std::size_t wanted, std::string_view source) {
  constexpr std::string_view directive = "#line ";
  std::string_view file = "source";
  std::size_t line = 1;
  for (std::size_t physical = 1; physical < wanted && !source.empty(); ++physical, ++line) {
    const std::string_view text = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(text.size() + 1, source.size()));
    if (!text.starts_with(directive)) continue;
    std::from_chars(text.data() + directive.size(), text.data() + text.size(), line);
    --line;
    const std::size_t name = text.find('"') + 1;
    if (name != 0) file = text.substr(name, text.rfind('"') - name);
  }
  return std::string(file) + ':' + std::to_string(line);
}

}  // namespace

std::string with_source_locations(std::string log, std::string_view source) {
  constexpr std::string_view marker = "<kernel>:";
  for (std::size_t at = log.find(marker); at != std::string::npos; at = log.find(marker, at + 1)) {
    std::size_t line = 0;
    const auto [end, error] = std::from_chars(log.data() + at + marker.size(), log.data() + log.size(), line);
    if (error == std::errc{}) log.replace(at, end - (log.data() + at), source_location(line, source));
  }
  return log;
}

}  // namespace equirun::opencl
