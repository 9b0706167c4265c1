#include "runtime/cuda/plugin/libraries.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/core/vendor_library.hpp"

namespace equirun::cuda {

namespace {

constexpr int oldest_major = 11;
constexpr int newest_major = 13;

/// Takes the first that loads. A toolkit's folder need not be on the system's search path.
detail::SharedLibrary open_library(const std::string& what, const std::vector<std::string>& files) {
  std::string first_error;
  for (const std::string& file : files) {
    for (const std::string& path : {detail::vendor_library_path(file), EQUIRUN_CUDA_LIBRARY_DIR "/" + file}) {
      try {
        return detail::open_vendor_library(path);
      } catch (const DeviceError& error) {
        if (first_error.empty()) first_error = error.what();
      }
    }
  }
  throw DeviceError(what + " is not installed (" + first_error + ")");
}

/// The newest CUDA whose code the driver runs, and which still supports every card.
int newest_usable_major() {
  try {
    const Driver& api = driver();
    int version = 0;
    int cards = 0;
    api.check(api.cuDriverGetVersion(&version), "cuDriverGetVersion");
    api.check(api.cuDeviceGetCount(&cards), "cuDeviceGetCount");
    for (int index = 0; index < cards; ++index) {
      CUdevice card = 0;
      std::pair<int, int> capability;
      api.cuDeviceGet(&card, index);
      api.cuDeviceGetAttribute(&capability.first, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card);
      api.cuDeviceGetAttribute(&capability.second, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card);
      if (capability < std::pair(7, 5)) version = std::min(version, 12'000);  // CUDA 13 starts at sm_75.
    }
    return std::max(version / 1000, oldest_major);
  } catch (const DeviceError&) {
    return newest_major;  // Compiling needs no driver.
  }
}

/// The file names of a library's usable versions, the newest first. In CUDA 11 each library has its own suffix.
std::vector<std::string> usable_versions(const std::string& stem, const char* in_cuda_11) {
  std::vector<std::string> files;
  for (int major = newest_usable_major(); major > oldest_major; --major)
    files.push_back(stem + std::to_string(major));
  files.push_back(stem + in_cuda_11);
  return files;
}

}  // namespace

void Driver::check(CUresult result, const char* call) const {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  const std::string message = std::string(call) + " gave '" + (text != nullptr ? text : "error") + "' (" +
                              std::to_string(result) + ")";
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw DeviceMemoryError(message);
  throw DeviceError(message);
}

void Compiler::check(nvrtcResult result, const char* call) const {
  if (result != NVRTC_SUCCESS) throw DeviceError(std::string(call) + " gave " + nvrtcGetErrorString(result));
}

void Blas::check(int status, const char* call) {
  if (status != 0) throw DeviceError(std::string(call) + " gave status " + std::to_string(status));
}

const Driver& driver() {
  static const Driver instance = [] {
    Driver loaded{open_library("NVIDIA's driver", {"libcuda.so.1"})};
    loaded.check(loaded.cuInit(0), "cuInit");
    return loaded;
  }();
  return instance;
}

const Compiler& compiler() {
  static const Compiler instance{open_library("NVRTC", usable_versions("libnvrtc.so.", "11.2"))};
  return instance;
}

const Blas& blas() {
  static const Blas instance{open_library("cuBLAS", usable_versions("libcublas.so.", "11"))};
  return instance;
}

}  // namespace equirun::cuda
