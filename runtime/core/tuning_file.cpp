#include "runtime/core/tuning_file.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <sstream>

#include "runtime/core/user_files.hpp"

namespace equirun::detail {

namespace {

constexpr std::string_view tuning_format = "equirun tuning 1\n";
constexpr std::uintmax_t longest_tuning = 64 << 10;

std::filesystem::path tuning_directory(const DeviceOptions& options) {
  if (const char* named = std::getenv("EQUIRUN_TUNING_DIR")) return named;
  const std::filesystem::path cache = cache_directory(options.cache_directory);
  return cache.empty() ? cache : cache / "tuning";
}

/// Takes the lines "name = number", and skips the rest.
TunedSettings parse_settings(const std::string& text) {
  TunedSettings settings;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t sign = line.find(" = ");
    std::uint32_t value = 0;
    if (sign != std::string::npos &&
        std::from_chars(line.data() + sign + 3, line.data() + line.size(), value).ec == std::errc{})
      settings[line.substr(0, sign)] = value;
  }
  return settings;
}

}  // namespace

TuningFile::TuningFile(const Device& device)
    : device_(fmt::format("{}, {}, driver {}, {} shape", device.info().name, device.info().platform,
                          device.info().driver, to_string(device.shape()))),
      path_(tuning_directory(device.options())) {
  if (!path_.empty()) path_ /= hash_text(device_).substr(0, 16) + ".txt";
}

std::string TuningFile::text_of(const TunedSettings& settings) const {
  std::string text = fmt::format("{}device: {}\n", tuning_format, device_);
  for (const auto& [name, value] : settings) text += fmt::format("{} = {}\n", name, value);
  return fmt::format("{}checksum: {}\n", text, hash_text(text));
}

TunedSettings TuningFile::load(const std::function<void(const std::string&)>& warn) const {
  std::error_code error;
  if (!std::filesystem::exists(path_, error)) return {};
  const bool short_enough = std::filesystem::file_size(path_, error) <= longest_tuning;
  const std::string text = short_enough ? read_file(path_).value_or("") : "";
  TunedSettings settings = parse_settings(text);
  if (text == text_of(settings)) return settings;
  if (warn) {
    warn(fmt::format("the tuning file {} is damaged, so the defaults are used; 'equirun tune' replaces it",
                     path_.string()));
  }
  return {};
}

void TuningFile::save(const TunedSettings& settings) const {
  if (path_.empty()) throw SystemError("there is no folder for tuned settings; set EQUIRUN_TUNING_DIR");
  if (const std::error_code error = replace_file(path_, text_of(settings)))
    throw SystemError(fmt::format("cannot write {}: {}", path_.string(), error.message()));
}

}  // namespace equirun::detail
