// An OpenCL driver with one GPU, which has the fault that $DRIVER_FAULT names. No context can be made in any case.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("DRIVER_FAULT");
  return fault != nullptr && name == fault;
}

/// Where a query wants its answer.
struct Answer {
  std::size_t room;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* from, std::size_t count) const {
    if (value != nullptr && room < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, from, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }
  cl_int text(const char* from) const { return bytes(from, std::strlen(from) + 1); }
  template <class T>
  [[nodiscard]] cl_int number(T from) const {
    return bytes(&from, sizeof from);
  }
};

/// The loader takes a platform or a device for a pointer to its functions.
void* handle();

cl_int list_platforms(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
  if (platforms != nullptr) *platforms = static_cast<cl_platform_id>(handle());
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info what, std::size_t room, void* value,
                     std::size_t* size) {
  if (has_fault("silent") || (has_fault("nameless") && what == CL_PLATFORM_NAME))
    return CL_OUT_OF_HOST_MEMORY;
  const Answer answer{room, value, size};
  if (what == CL_PLATFORM_EXTENSIONS) return answer.text("cl_khr_icd");
  if (what == CL_PLATFORM_VERSION)
    return answer.text(has_fault("old platform") ? "OpenCL 1.1 Fake" : "OpenCL 1.2 Fake");
  return answer.text(has_fault("rusticl") ? "rusticl" : "Fake");
}

cl_int list_devices(cl_platform_id /*platform*/, cl_device_type type, cl_uint /*room*/, cl_device_id* devices,
                    cl_uint* count) {
  if (has_fault("no list")) return CL_OUT_OF_RESOURCES;
  if (has_fault("empty") || has_fault("rusticl") || (type & CL_DEVICE_TYPE_GPU) == 0)
    return CL_DEVICE_NOT_FOUND;
  if (devices != nullptr) *devices = static_cast<cl_device_id>(handle());
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id /*device*/, cl_device_info what, std::size_t room, void* value,
                   std::size_t* size) {
  if (has_fault("no info")) return CL_INVALID_DEVICE;
  const Answer answer{room, value, size};
  switch (what) {
    case CL_DEVICE_NAME:
      return answer.text("Paper GPU");
    case CL_DEVICE_VERSION:
      return answer.text(has_fault("old device") ? "OpenCL 1.1 Fake" : "OpenCL 1.2 Fake");
    case CL_DEVICE_EXTENSIONS:
    case CL_DRIVER_VERSION:
      return answer.text("1");
    case CL_DEVICE_PROFILE:
      return answer.text(has_fault("embedded") ? "EMBEDDED_PROFILE" : "FULL_PROFILE");
    case CL_DEVICE_ENDIAN_LITTLE:
      return answer.number<cl_bool>(!has_fault("big-endian"));
    case CL_DEVICE_TYPE:
      return answer.number<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_AVAILABLE:
      return answer.number<cl_bool>(!has_fault("unavailable"));
    case CL_DEVICE_COMPILER_AVAILABLE:
      return answer.number<cl_bool>(!has_fault("no compiler"));
    case CL_DEVICE_VENDOR_ID:
    case CL_DEVICE_MAX_COMPUTE_UNITS:
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return answer.number<cl_uint>(1024);
    default:
      return answer.number<cl_ulong>(1 << 30);
  }
}

void* handle() {
  static const cl_icd_dispatch functions = [] {
    cl_icd_dispatch table{};
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = list_devices;
    table.clGetDeviceInfo = device_info;
    table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* error) -> cl_context {
      *error = CL_OUT_OF_RESOURCES;
      return nullptr;
    };
    if (!has_fault("old platform"))
      table.clRetainDevice = table.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
    return table;
  }();
  static const cl_icd_dispatch* object = &functions;
  return static_cast<void*>(&object);
}

}  // namespace

void* clGetExtensionFunctionAddress(const char* func_name) {
  const std::string_view name = func_name;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(list_platforms);
  return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(platform_info) : nullptr;
}
