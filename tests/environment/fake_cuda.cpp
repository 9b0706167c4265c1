// NVIDIA's driver, or NVRTC, by the name that this library is loaded under. Its cards open, but load no code, and
// its compiler fails with a log that names its release and its target.
// $FAKE_CUDA_VERSION is the driver's version, and $FAKE_CUDA_NAME that of every card. $FAKE_CUDA_CARDS lists their
// architectures, where 0 is a card that does not answer.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

const char* setting(const char* variable, const char* usual) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : usual;
}

int number(const char* text) {
  return static_cast<int>(std::strtol(text, nullptr, 10));
}

std::vector<int> cards() {
  std::istringstream list(setting("FAKE_CUDA_CARDS", "90"));
  return {std::istream_iterator<int>(list), {}};
}

template <class T>
int answer(T* place, T value) {
  *place = value;
  return 0;
}

/// 12 for libnvrtc.so.12.
int own_major() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&own_major), &library);
  return number(std::strstr(library.dli_fname, ".so.") + 4);
}

std::array<char, 64> compiler_log;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int cuDriverGetVersion(int* version) {
  return answer(version, number(setting("FAKE_CUDA_VERSION", "13000")));
}
int cuDeviceGetCount(int* count) {
  return answer(count, static_cast<int>(cards().size()));
}
int cuDeviceGet(int* device, int index) {
  return cards()[index] == 0 ? 999 : answer(device, index);
}
int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, size, "%s", setting("FAKE_CUDA_NAME", "Paper GPU"));
  return 0;
}
int cuDeviceGetUuid(char* uuid, int device) {
  return answer(uuid, static_cast<char>(device));
}
int cuDeviceTotalMem_v2(std::size_t* size_bytes, int /*device*/) {
  return answer(size_bytes, std::size_t{1} << 30);
}
int cuDeviceGetAttribute(int* value, int which, int device) {
  constexpr int group_size = 1, local_memory = 8, major = 75, minor = 76;
  if (which == group_size) return answer(value, 1024);
  if (which == local_memory) return answer(value, 48 << 10);
  if (which == major) return answer(value, cards()[device] / 10);
  return answer(value, which == minor ? cards()[device] % 10 : 32);
}
int nvrtcVersion(int* major, int* minor) {
  return answer(major, own_major()) + answer(minor, 0);
}
int nvrtcGetNumSupportedArchs(int* count) {
  return answer(count, 2);
}
int nvrtcGetSupportedArchs(int* architectures) {
  return answer(architectures, own_major() >= 13 ? 75 : 50) + answer(architectures + 1, 90);
}
int nvrtcCompileProgram(void* /*program*/, int count, const char* const* options) {
  std::snprintf(compiler_log.data(), compiler_log.size(), "release %d got %s", own_major(),
                options[count - 1]);
  return 1;
}
int nvrtcGetProgramLogSize(void* /*program*/, std::size_t* size) {
  return answer(size, std::strlen(compiler_log.data()) + 1);
}
int nvrtcGetProgramLog(void* /*program*/, char* log) {
  std::memcpy(log, compiler_log.data(), std::strlen(compiler_log.data()) + 1);
  return 0;
}

// As in a driver before CUDA 11, cuDeviceGetUuid, cuDevicePrimaryCtxRelease and cuEventElapsedTime have no _v2.
// clang-format off
#define GIVES(status, name) int name() { return status; }
#define WORKS(name) GIVES(0, name)
WORKS(cuInit) WORKS(cuDevicePrimaryCtxRetain) WORKS(cuDevicePrimaryCtxRelease) WORKS(cuCtxPushCurrent_v2)
WORKS(cuCtxPopCurrent_v2) WORKS(cuStreamCreate) WORKS(cuStreamDestroy_v2) WORKS(cuStreamSynchronize)
WORKS(cuMemAlloc_v2) WORKS(cuMemFree_v2) WORKS(cuMemcpyHtoDAsync_v2) WORKS(cuMemsetD8Async) WORKS(cuEventCreate)
WORKS(cuEventDestroy_v2) WORKS(cuEventRecord) WORKS(cuEventSynchronize) WORKS(nvrtcCreateProgram)
WORKS(nvrtcDestroyProgram)
#define FAILS(name) GIVES(1, name)
FAILS(cuGetErrorString) FAILS(cuStreamWaitEvent) FAILS(cuMemHostAlloc) FAILS(cuMemFreeHost)
FAILS(cuMemcpyDtoHAsync_v2) FAILS(cuModuleLoadData) FAILS(cuModuleUnload) FAILS(cuModuleGetFunction)
FAILS(cuLaunchKernel) FAILS(cuEventElapsedTime) FAILS(nvrtcGetErrorString) FAILS(nvrtcGetCUBINSize)
FAILS(nvrtcGetCUBIN) FAILS(nvrtcGetPTXSize) FAILS(nvrtcGetPTX)
FAILS(cuGetExportTable)  // The real NVRTC calls it in any driver that it finds.
// clang-format on
}
// NOLINTEND(readability-identifier-naming)
