#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace equirun::test {

/// A fresh folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] std::string path(std::string_view name = {}) const;
  /// Writes a file, with any folders in `name`, and returns its path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path root_;
};

std::string read_file(const std::string& path);

/// A file under EQUIRUN_DATA. Without it, reports a skip and returns nothing.
std::optional<std::string> data_file(std::string_view relative_path);

}  // namespace equirun::test
