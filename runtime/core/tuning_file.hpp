#pragma once

#include <equirun/runtime/device.hpp>
#include <filesystem>

namespace equirun::detail {

/// Where one device's tuned settings are kept, for one driver and shape. docs/bench.md gives the format.
class TuningFile {
 public:
  explicit TuningFile(const Device& device);
  /// `device` is the description that the file must hold.
  TuningFile(std::string device, std::filesystem::path path)
      : device_(std::move(device)), path_(std::move(path)) {}

  /// Empty if there is no folder for it.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns no settings if the file is missing or damaged. Damage is reported to `warn`, if that is set.
  [[nodiscard]] TunedSettings load(const std::function<void(const std::string&)>& warn) const;
  /// Throws SystemError.
  void save(const TunedSettings& settings) const;

 private:
  [[nodiscard]] std::string text_of(const TunedSettings& settings) const;

  std::string device_;
  std::filesystem::path path_;
};

}  // namespace equirun::detail
