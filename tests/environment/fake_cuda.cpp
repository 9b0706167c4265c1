// NVIDIA's driver with one card that does not open, or NVRTC, by the name that this library is loaded under.
// $FAKE_CUDA_VERSION and $FAKE_CUDA_CARD set the driver's version and the card's architecture.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace {

int setting(const char* variable, int usual) {
  const char* value = std::getenv(variable);
  return value != nullptr ? static_cast<int>(std::strtol(value, nullptr, 10)) : usual;
}

int answer(int* place, int value) {
  *place = value;
  return 0;
}

/// 12 for libnvrtc.so.12.
int own_major() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&own_major), &library);
  return static_cast<int>(std::strtol(std::strstr(library.dli_fname, ".so.") + 4, nullptr, 10));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int cuDriverGetVersion(int* version) {
  return answer(version, setting("FAKE_CUDA_VERSION", 13'000));
}
int cuDeviceGetCount(int* count) {
  return answer(count, 1);
}
int cuDeviceGetAttribute(int* value, int which, int /*device*/) {
  constexpr int major = 75, minor = 76;
  const int card = setting("FAKE_CUDA_CARD", 90);
  if (which == major) return answer(value, card / 10);
  return answer(value, which == minor ? card % 10 : 32);
}
int nvrtcVersion(int* major, int* minor) {
  return answer(major, own_major()) + answer(minor, 0);
}
int nvrtcGetNumSupportedArchs(int* count) {
  return answer(count, 1);
}
int nvrtcGetSupportedArchs(int* architectures) {
  return answer(architectures, own_major() >= 13 ? 75 : 50);
}

// clang-format off
#define GIVES(status, name) int name() { return status; }
GIVES(0, cuInit) GIVES(0, cuDeviceGet) GIVES(0, cuDeviceGetName) GIVES(0, cuDeviceGetUuid)
GIVES(0, cuDeviceGetUuid_v2) GIVES(0, cuDeviceTotalMem_v2)
#define FAILS(name) GIVES(1, name)
FAILS(cuGetErrorString) FAILS(cuDevicePrimaryCtxRetain) FAILS(cuDevicePrimaryCtxRelease_v2)
FAILS(cuCtxPushCurrent_v2) FAILS(cuCtxPopCurrent_v2) FAILS(cuStreamCreate) FAILS(cuStreamDestroy_v2)
FAILS(cuStreamSynchronize) FAILS(cuStreamWaitEvent) FAILS(cuMemAlloc_v2) FAILS(cuMemFree_v2) FAILS(cuMemHostAlloc)
FAILS(cuMemFreeHost) FAILS(cuMemcpyHtoDAsync_v2) FAILS(cuMemcpyDtoHAsync_v2) FAILS(cuMemsetD8Async)
FAILS(cuModuleLoadData) FAILS(cuModuleUnload) FAILS(cuModuleGetFunction) FAILS(cuLaunchKernel) FAILS(cuEventCreate)
FAILS(cuEventDestroy_v2) FAILS(cuEventRecord) FAILS(cuEventSynchronize) FAILS(cuEventElapsedTime)
FAILS(cuEventElapsedTime_v2) FAILS(nvrtcGetErrorString) FAILS(nvrtcCreateProgram) FAILS(nvrtcDestroyProgram)
FAILS(nvrtcCompileProgram) FAILS(nvrtcGetProgramLogSize) FAILS(nvrtcGetProgramLog) FAILS(nvrtcGetCUBINSize)
FAILS(nvrtcGetCUBIN) FAILS(nvrtcGetPTXSize) FAILS(nvrtcGetPTX)
// clang-format on
}
// NOLINTEND(readability-identifier-naming)
