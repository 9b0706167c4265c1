// Finds NVRTC, cuBLAS and OpenCL drivers, which pip installs outside the system's search path.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "runtime/core/shared_library.hpp"

namespace equirun::detail {

/// The path of `file` in the first folder of $EQUIRUN_LIBRARY_PATH that has it, or else `file` itself.
inline std::string vendor_library_path(const std::string& file) {
  const char* chosen = std::getenv("EQUIRUN_LIBRARY_PATH");
  std::istringstream folders(chosen != nullptr ? chosen : "");
  for (std::string path; std::getline(folders, path, ':');) {
    if (!path.empty() && access(path.append("/" + file).c_str(), F_OK) == 0) return path;
  }
  return file;
}

/// Throws DeviceError if it does not load.
inline SharedLibrary open_vendor_library(const std::string& path) {
  // Load the system's copies first: NVRTC 12.9 and Intel's runtime 2026 have the working folder on their RUNPATH.
  for (const char* needed : {"libdl.so.2", "libpthread.so.0", "librt.so.1", "libz.so.1"})
    dlopen(needed, RTLD_LAZY);
  return SharedLibrary(path);
}

}  // namespace equirun::detail
