// PoCL runs kernels from a cache of its own, which has a folder for each program. It trusts every file there, and
// ends the process at a damaged one. So we check a program's folder first, and PoCL makes again what we remove.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace equirun::opencl {

/// PoCL's cache. The first call sets $POCL_CACHE_DIR if the usual folder will not do, so it must precede PoCL's start.
const std::filesystem::path& pocl_cache();

/// Removes the damaged files from the folder into which PoCL will unpack `binary`.
void repair_pocl_folder(std::string_view binary);

/// Guards one build from source. PoCL does not tell which folder that uses, so a note in its cache lists those that
/// appeared while the same source was built before. Without a note, a new random macro leads PoCL to a new folder.
class PoclSourceBuild {
 public:
  /// Removes the damaged files from those folders. `identity` is the source, its options and the device.
  explicit PoclSourceBuild(std::string_view identity);

  /// To add to the compiler's options.
  [[nodiscard]] std::string option() const { return " -DEQUIRUN_BUILD=" + salt_; }

  /// Writes the note, once the build is done.
  void record();

 private:
  std::filesystem::path note_;
  std::string salt_;
  std::set<std::string> noted_;
  std::set<std::string> before_;
};

}  // namespace equirun::opencl
