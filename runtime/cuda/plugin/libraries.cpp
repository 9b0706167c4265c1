#include "runtime/cuda/plugin/libraries.hpp"

#include <string>

namespace equirun::cuda {

namespace {

/// Tries the system's search path, and then the toolkit that the plugin was built with.
detail::SharedLibrary open_library(const std::string& what, const std::string& file) {
  try {
    return detail::SharedLibrary(file);
  } catch (const DeviceError& error) {
    try {
      return detail::SharedLibrary(EQUIRUN_CUDA_LIBRARY_DIR "/" + file);
    } catch (const DeviceError&) {
      throw DeviceError(what + " is not installed (" + error.what() + ")");
    }
  }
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
    Driver loaded{open_library("NVIDIA's driver", "libcuda.so.1")};
    loaded.check(loaded.cuInit(0), "cuInit");
    return loaded;
  }();
  return instance;
}

const Compiler& compiler() {
  constexpr int major = CUDA_VERSION / 1000;
  static const Compiler instance{
      open_library("NVRTC", "libnvrtc.so." + (major == 11 ? "11.2" : std::to_string(major)))};
  return instance;
}

const Blas& blas() {
  static const Blas instance{open_library("cuBLAS", "libcublas.so." + std::to_string(CUDA_VERSION / 1000))};
  return instance;
}

}  // namespace equirun::cuda
