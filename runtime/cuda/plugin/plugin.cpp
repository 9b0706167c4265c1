// The C table over the CUDA driver API, NVRTC and cuBLAS. No exception leaves this file.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "runtime/cuda/plugin/libraries.hpp"
#include "runtime/cuda/plugin_api.h"

struct EquirunContext {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  std::array<std::atomic<CUstream>, 2> sides{};  // Atomic, as finish may come from another thread.
  const equirun::cuda::Blas* blas = nullptr;     // Loaded at first use.
  equirun::cuda::Blas::Handle blas_handle = nullptr;
};

#define CU(function, ...) driver().check(driver().function(__VA_ARGS__), #function)
#define NVRTC(function, ...) nvrtc.check(nvrtc.function(__VA_ARGS__), #function)

namespace equirun::cuda {

namespace {

thread_local std::string error_text;

template <class Call>
int guarded(const Call& call) noexcept {
  try {
    call();
    return 0;
  } catch (const DeviceMemoryError& error) {
    error_text = error.what();
    return EQUIRUN_OUT_OF_MEMORY;
  } catch (const MissingLibrary& error) {
    error_text = error.what();
    return EQUIRUN_MISSING_LIBRARY;
  } catch (const UnsuitableLibrary& error) {
    error_text = error.what();
    return EQUIRUN_UNSUITABLE_LIBRARY;
  } catch (const std::exception& error) {
    error_text = error.what();
    return 1;
  }
}

/// Makes the context current for the call only, since the thread may use CUDA for other things.
template <class Call>
int within(EquirunContext* context, const Call& call) noexcept {
  if (guarded([&] { CU(cuCtxPushCurrent, context->context); }) != 0) return 1;
  const int status = guarded(call);
  CUcontext popped = nullptr;
  driver().cuCtxPopCurrent(&popped);
  return status;
}

CUevent native(EquirunEvent* event) {
  return reinterpret_cast<CUevent>(event);
}

/// The context must be current.
CUstream stream_for(EquirunContext* context, EquirunQueue queue) {
  if (queue == EQUIRUN_QUEUE_MAIN) return context->stream;
  std::atomic<CUstream>& side = context->sides[queue == EQUIRUN_QUEUE_SEND ? 0 : 1];
  if (side == nullptr) {
    CUstream created = nullptr;
    CU(cuStreamCreate, &created, CU_STREAM_NON_BLOCKING);
    side = created;
  }
  return side;
}

uint32_t attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  CU(cuDeviceGetAttribute, &value, which, device);
  return static_cast<uint32_t>(value);
}

uint32_t architecture_of(CUdevice device) {
  return attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

/// The newest architecture that NVRTC knows and the card can run.
uint32_t nearest_architecture(const Compiler& nvrtc, uint32_t architecture) {
  int count = 0;
  NVRTC(nvrtcGetNumSupportedArchs, &count);
  std::vector<int> known(count);
  NVRTC(nvrtcGetSupportedArchs, known.data());
  const auto after = std::upper_bound(known.begin(), known.end(), static_cast<int>(architecture));
  if (after == known.begin())
    throw DeviceError("this NVRTC is too new for sm_" + std::to_string(architecture));
  return *(after - 1);
}

const char* last_error() {
  return error_text.c_str();
}

int device_count(uint32_t* count) {
  return guarded([&] {
    int found = 0;
    CU(cuDeviceGetCount, &found);
    *count = static_cast<uint32_t>(found);
  });
}

int device_info(uint32_t index, EquirunDeviceInfo* info) {
  return guarded([&] {
    CUdevice device = 0;
    CU(cuDeviceGet, &device, static_cast<int>(index));
    std::size_t memory_bytes = 0;
    CU(cuDeviceGetName, info->name, sizeof info->name, device);
    CUuuid uuid{};
    CU(cuDeviceGetUuid, &uuid, device);
    std::copy_n(uuid.bytes, sizeof info->uuid, info->uuid);
    CU(cuDeviceTotalMem, &memory_bytes, device);
    info->memory_bytes = memory_bytes;
    info->local_memory_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    info->architecture = architecture_of(device);
    info->compute_units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    info->max_group_size = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    info->shuffle_width = attribute(device, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    info->driver_version = driver().version();
    std::snprintf(info->driver, sizeof info->driver, "%s, NVRTC %s",
                  version_text(info->driver_version).c_str(), compiler(info->architecture).version().c_str());
  });
}

int finish(EquirunContext* context) {
  return within(context, [&] {
    // Each is waited for even if another has failed, since the caller may go on to free what they use.
    CUresult result = CUDA_SUCCESS;
    for (CUstream stream : {context->stream, context->sides[0].load(), context->sides[1].load()}) {
      const CUresult own = stream != nullptr ? driver().cuStreamSynchronize(stream) : CUDA_SUCCESS;
      if (result == CUDA_SUCCESS) result = own;
    }
    driver().check(result, "cuStreamSynchronize");
  });
}

int open(uint32_t index, EquirunContext** opened) {
  std::unique_ptr<EquirunContext> context;
  const int status = guarded([&] {
    context = std::make_unique<EquirunContext>();
    CU(cuDeviceGet, &context->device, static_cast<int>(index));
    CU(cuDevicePrimaryCtxRetain, &context->context, context->device);
  });
  if (status != 0) return status;
  if (within(context.get(), [&] { CU(cuStreamCreate, &context->stream, CU_STREAM_NON_BLOCKING); }) != 0) {
    driver().cuDevicePrimaryCtxRelease(context->device);
    return 1;
  }
  *opened = context.release();
  return 0;
}

void close(EquirunContext* context) {
  const std::unique_ptr<EquirunContext> owned(context);
  finish(context);
  if (context->blas_handle != nullptr) within(context, [&] { context->blas->destroy(context->blas_handle); });
  for (CUstream stream : {context->stream, context->sides[0].load(), context->sides[1].load()}) {
    if (stream != nullptr) within(context, [&] { CU(cuStreamDestroy, stream); });
  }
  driver().cuDevicePrimaryCtxRelease(context->device);
}

int allocate(EquirunContext* context, size_t size_bytes, uint64_t* address) {
  return within(context, [&] {
    CUdeviceptr pointer = 0;
    CU(cuMemAlloc, &pointer, size_bytes);
    *address = pointer;
  });
}

void release(EquirunContext* context, uint64_t address) {
  finish(context);  // Queued work may still use it.
  within(context, [&] { CU(cuMemFree, address); });
}

int pin(EquirunContext* context, size_t size_bytes, void** memory) {
  return within(context, [&] { CU(cuMemHostAlloc, memory, size_bytes, 0); });
}

void unpin(EquirunContext* context, void* memory) {
  finish(context);
  within(context, [&] { CU(cuMemFreeHost, memory); });
}

int send(EquirunContext* context, EquirunQueue queue, uint64_t to, const void* from, size_t size_bytes) {
  return within(context, [&] { CU(cuMemcpyHtoDAsync, to, from, size_bytes, stream_for(context, queue)); });
}

int fetch(EquirunContext* context, EquirunQueue queue, uint64_t from, void* to, size_t size_bytes) {
  return within(context, [&] { CU(cuMemcpyDtoHAsync, to, from, size_bytes, stream_for(context, queue)); });
}

int write(EquirunContext* context, uint64_t to, const void* from, size_t size_bytes) {
  return within(context, [&] {
    CU(cuMemcpyHtoDAsync, to, from, size_bytes, context->stream);
    CU(cuStreamSynchronize, context->stream);
  });
}

int read(EquirunContext* context, uint64_t from, void* to, size_t size_bytes) {
  return within(context, [&] {
    CU(cuMemcpyDtoHAsync, to, from, size_bytes, context->stream);
    CU(cuStreamSynchronize, context->stream);
  });
}

int zero(EquirunContext* context, uint64_t address, size_t size_bytes) {
  return within(context, [&] { CU(cuMemsetD8Async, address, 0, size_bytes, context->stream); });
}

int compile(const char* source, uint32_t architecture, const char* const* options, size_t option_count,
            const char** binary, size_t* size_bytes) {
  thread_local std::string machine_code;
  return guarded([&] {
    const Compiler& nvrtc = compiler(architecture);
    nvrtcProgram program = nullptr;
    NVRTC(nvrtcCreateProgram, &program, source, "kernels", 0, nullptr, nullptr);
    const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                              nvrtc.nvrtcDestroyProgram);

    // A card newer than NVRTC gets PTX, which its driver compiles.
    const uint32_t nearest = nearest_architecture(nvrtc, architecture);
    const bool as_ptx = nearest != architecture;
    const std::string target = (as_ptx ? "-arch=compute_" : "-arch=sm_") + std::to_string(nearest);
    std::vector<const char*> all(options, options + option_count);
    all.push_back(target.c_str());
    if (nvrtc.nvrtcCompileProgram(program, static_cast<int>(all.size()), all.data()) != NVRTC_SUCCESS) {
      NVRTC(nvrtcGetProgramLogSize, program, size_bytes);
      std::string log(*size_bytes, '\0');
      NVRTC(nvrtcGetProgramLog, program, log.data());
      throw DeviceError("NVRTC failed\n" + log);
    }
    if (as_ptx) {
      NVRTC(nvrtcGetPTXSize, program, size_bytes);
      machine_code.resize(*size_bytes);
      NVRTC(nvrtcGetPTX, program, machine_code.data());
    } else {
      NVRTC(nvrtcGetCUBINSize, program, size_bytes);
      machine_code.resize(*size_bytes);
      NVRTC(nvrtcGetCUBIN, program, machine_code.data());
    }
    *binary = machine_code.data();
  });
}

int load(EquirunContext* context, const void* binary, EquirunModule** module) {
  return within(context, [&] {
    CUmodule loaded = nullptr;
    CU(cuModuleLoadData, &loaded, binary);
    *module = reinterpret_cast<EquirunModule*>(loaded);
  });
}

void unload(EquirunContext* context, EquirunModule* module) {
  finish(context);
  within(context, [&] { CU(cuModuleUnload, reinterpret_cast<CUmodule>(module)); });
}

int find_function(EquirunContext* context, EquirunModule* module, const char* name,
                  EquirunFunction** function, int32_t* parameter_count) {
  return within(context, [&] {
    CUfunction found = nullptr;
    CU(cuModuleGetFunction, &found, reinterpret_cast<CUmodule>(module), name);
    *function = reinterpret_cast<EquirunFunction*>(found);
    *parameter_count = -1;
    if (driver().parameter_info == nullptr) return;
    std::size_t offset = 0;
    std::size_t size = 0;
    *parameter_count = 0;
    while (driver().parameter_info(found, *parameter_count, &offset, &size) == CUDA_SUCCESS)
      ++*parameter_count;
  });
}

int parameter_size(EquirunContext* context, EquirunFunction* function, size_t index, size_t* size_bytes) {
  return within(context, [&] {
    std::size_t offset = 0;
    CU(parameter_info, reinterpret_cast<CUfunction>(function), index, &offset, size_bytes);
  });
}

int launch(EquirunContext* context, EquirunFunction* function, const uint32_t groups[3],
           const uint32_t group_size[3], void** arguments) {
  return within(context, [&] {
    CU(cuLaunchKernel, reinterpret_cast<CUfunction>(function), groups[0], groups[1], groups[2], group_size[0],
       group_size[1], group_size[2], 0, context->stream, arguments, nullptr);
  });
}

/// cuBLAS is column-major, and so sees each matrix transposed. It is asked for c' = b' a'.
template <class T>
int multiply(Blas::Gemm<T>* function, Blas::Handle handle, const EquirunGemm& call) {
  const auto alpha = static_cast<T>(call.alpha);
  const auto beta = static_cast<T>(call.beta);
  return function(handle, call.b.transposed, call.a.transposed, call.columns, call.rows, call.depth, &alpha,
                  call.b.address, call.b.pitch, call.a.address, call.a.pitch, &beta, call.c.address,
                  call.c.pitch);
}

int gemm(EquirunContext* context, const EquirunGemm* call) {
  return within(context, [&] {
    if (context->blas == nullptr) context->blas = &blas(architecture_of(context->device));
    const Blas& library = *context->blas;
    // A new handle keeps full precision: TF32 is off unless it is asked for.
    if (context->blas_handle == nullptr) {
      Blas::Handle made = nullptr;
      Blas::check(library.create(&made), "cublasCreate");
      const int status = library.set_stream(made, context->stream);
      if (status != 0) library.destroy(made);
      Blas::check(status, "cublasSetStream");
      context->blas_handle = made;
    }
    if (call->rows == 0) return;
    Blas::check(call->is_double != 0 ? multiply(library.dgemm, context->blas_handle, *call)
                                     : multiply(library.sgemm, context->blas_handle, *call),
                "cuBLAS's gemm");
  });
}

int record_event(EquirunContext* context, EquirunQueue queue, int timed, EquirunEvent** event) {
  return within(context, [&] {
    CUstream stream = stream_for(context, queue);
    CUevent created = nullptr;
    CU(cuEventCreate, &created, timed != 0 ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    const CUresult recorded = driver().cuEventRecord(created, stream);
    if (recorded != CUDA_SUCCESS) driver().cuEventDestroy(created);
    driver().check(recorded, "cuEventRecord");
    *event = reinterpret_cast<EquirunEvent*>(created);
  });
}

int await_event(EquirunContext* context, EquirunQueue queue, EquirunEvent* event) {
  return within(context, [&] { CU(cuStreamWaitEvent, stream_for(context, queue), native(event), 0); });
}

int wait_event(EquirunContext* context, EquirunEvent* event) {
  return within(context, [&] { CU(cuEventSynchronize, native(event)); });
}

int elapsed_ms(EquirunContext* context, EquirunEvent* from, EquirunEvent* to, float* elapsed) {
  return within(context, [&] { CU(cuEventElapsedTime, elapsed, native(from), native(to)); });
}

void release_event(EquirunContext* context, EquirunEvent* event) {
  within(context, [&] { CU(cuEventDestroy, native(event)); });
}

constexpr EquirunPlugin table{.version = EQUIRUN_PLUGIN_VERSION,
                              .last_error = last_error,
                              .device_count = device_count,
                              .device_info = device_info,
                              .open = open,
                              .close = close,
                              .finish = finish,
                              .allocate = allocate,
                              .release = release,
                              .write = write,
                              .read = read,
                              .zero = zero,
                              .pin = pin,
                              .unpin = unpin,
                              .send = send,
                              .fetch = fetch,
                              .compile = compile,
                              .load = load,
                              .unload = unload,
                              .find_function = find_function,
                              .launch = launch,
                              .gemm = gemm,
                              .record_event = record_event,
                              .await_event = await_event,
                              .wait_event = wait_event,
                              .elapsed_ms = elapsed_ms,
                              .release_event = release_event,
                              .parameter_size = parameter_size};

}  // namespace

}  // namespace equirun::cuda

__attribute__((visibility("default"))) const EquirunPlugin* equirun_plugin() {
  return &equirun::cuda::table;
}
