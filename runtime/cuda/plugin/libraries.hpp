// NVIDIA's libraries, loaded on first use, so that the plugin can say which is missing
// and can compile on a machine without a driver.
#pragma once

#include <cuda.h>
#include <nvrtc.h>

#include <cstdint>
#include <string>

#include "runtime/core/shared_library.hpp"

// The headers rename functions by macro (cuMemAlloc to cuMemAlloc_v2), so the name is quoted after expansion.
#define EQUIRUN_QUOTE(name) #name
#define EQUIRUN_IMPORT(name) decltype(::name)* const name = library.get<decltype(::name)>(EQUIRUN_QUOTE(name))
// For a function whose newer form has the same parameters, and which an older driver has only by its first name.
#define EQUIRUN_IMPORT_EITHER(name) \
  decltype(::name)* const name = get_either<decltype(::name)>(library, EQUIRUN_QUOTE(name), #name)

namespace equirun::cuda {

template <class Function>
Function* get_either(const detail::SharedLibrary& library, const char* newer, const char* first) {
  return library.get<Function>(library.find<Function>(newer) != nullptr ? newer : first);
}

struct Driver {
  detail::SharedLibrary library;
  EQUIRUN_IMPORT(cuInit);
  EQUIRUN_IMPORT(cuGetErrorString);
  EQUIRUN_IMPORT(cuDriverGetVersion);
  EQUIRUN_IMPORT(cuDeviceGetCount);
  EQUIRUN_IMPORT(cuDeviceGet);
  EQUIRUN_IMPORT(cuDeviceGetName);
  EQUIRUN_IMPORT_EITHER(cuDeviceGetUuid);
  EQUIRUN_IMPORT(cuDeviceGetAttribute);
  EQUIRUN_IMPORT(cuDeviceTotalMem);
  EQUIRUN_IMPORT(cuDevicePrimaryCtxRetain);
  EQUIRUN_IMPORT_EITHER(cuDevicePrimaryCtxRelease);
  EQUIRUN_IMPORT(cuCtxPushCurrent);
  EQUIRUN_IMPORT(cuCtxPopCurrent);
  EQUIRUN_IMPORT(cuStreamCreate);
  EQUIRUN_IMPORT(cuStreamDestroy);
  EQUIRUN_IMPORT(cuStreamSynchronize);
  EQUIRUN_IMPORT(cuStreamWaitEvent);
  EQUIRUN_IMPORT(cuMemAlloc);
  EQUIRUN_IMPORT(cuMemFree);
  EQUIRUN_IMPORT(cuMemHostAlloc);
  EQUIRUN_IMPORT(cuMemFreeHost);
  EQUIRUN_IMPORT(cuMemcpyHtoDAsync);
  EQUIRUN_IMPORT(cuMemcpyDtoHAsync);
  EQUIRUN_IMPORT(cuMemsetD8Async);
  EQUIRUN_IMPORT(cuModuleLoadData);
  EQUIRUN_IMPORT(cuModuleUnload);
  EQUIRUN_IMPORT(cuModuleGetFunction);
  EQUIRUN_IMPORT(cuLaunchKernel);
  EQUIRUN_IMPORT(cuEventCreate);
  EQUIRUN_IMPORT(cuEventDestroy);
  EQUIRUN_IMPORT(cuEventRecord);
  EQUIRUN_IMPORT(cuEventSynchronize);
  EQUIRUN_IMPORT_EITHER(cuEventElapsedTime);

  using ParameterInfo = CUresult(CUfunction, std::size_t index, std::size_t* offset, std::size_t* size);
  ParameterInfo* const parameter_info =
      library.find<ParameterInfo>("cuFuncGetParamInfo");  // Null before 12.4.

  /// 12040 for CUDA 12.4.
  [[nodiscard]] int version() const;
  void check(CUresult result, const char* call) const;
};

struct Compiler {
  detail::SharedLibrary library;
  EQUIRUN_IMPORT(nvrtcVersion);
  EQUIRUN_IMPORT(nvrtcGetErrorString);
  EQUIRUN_IMPORT(nvrtcCreateProgram);
  EQUIRUN_IMPORT(nvrtcDestroyProgram);
  EQUIRUN_IMPORT(nvrtcCompileProgram);
  EQUIRUN_IMPORT(nvrtcGetProgramLogSize);
  EQUIRUN_IMPORT(nvrtcGetProgramLog);
  EQUIRUN_IMPORT(nvrtcGetCUBINSize);
  EQUIRUN_IMPORT(nvrtcGetCUBIN);
  EQUIRUN_IMPORT(nvrtcGetPTXSize);
  EQUIRUN_IMPORT(nvrtcGetPTX);
  EQUIRUN_IMPORT(nvrtcGetNumSupportedArchs);
  EQUIRUN_IMPORT(nvrtcGetSupportedArchs);

  [[nodiscard]] std::string version() const;
  void check(nvrtcResult result, const char* call) const;
};

/// Declared here, so that the plugin builds where a toolkit comes without cuBLAS.
struct Blas {
  using Handle = struct BlasContext*;
  template <class T>
  using Gemm = int(Handle, int transpose_a, int transpose_b, int m, int n, int k, const T* alpha,
                   CUdeviceptr a, int a_pitch, CUdeviceptr b, int b_pitch, const T* beta, CUdeviceptr c,
                   int c_pitch);

  detail::SharedLibrary library;
  int (*const create)(Handle*) = library.get<int(Handle*)>("cublasCreate_v2");
  int (*const destroy)(Handle) = library.get<int(Handle)>("cublasDestroy_v2");
  int (*const set_stream)(Handle, CUstream) = library.get<int(Handle, CUstream)>("cublasSetStream_v2");
  Gemm<float>* const sgemm = library.get<Gemm<float>>("cublasSgemm_v2");
  Gemm<double>* const dgemm = library.get<Gemm<double>>("cublasDgemm_v2");

  static void check(int status, const char* call);
};

struct MissingLibrary : DeviceError {
  using DeviceError::DeviceError;
};

/// Every release that is installed is too new for the driver or the card.
struct UnsuitableLibrary : DeviceError {
  using DeviceError::DeviceError;
};

/// "12.4" for 12040.
std::string version_text(int version);

/// Throws DeviceError if it is missing or does not start.
const Driver& driver();

/// The newest release that suits the driver, if there is one, and a card of sm_<architecture>.
/// Both throw MissingLibrary or UnsuitableLibrary.
const Compiler& compiler(std::uint32_t architecture);
const Blas& blas(std::uint32_t architecture);

}  // namespace equirun::cuda
