// Preloaded into the command, this spoils every OpenCL launch after the first $GOOD_LAUNCHES: of all kernels, or of
// $FAILING_KERNEL; and on all devices, or on those whose name starts with $FAILING_DEVICE.
// By $FAILURE, such a launch is refused, which is the default, or is a "crash", a "hang" or "lost".
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>

namespace {

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_target(cl_command_queue queue, cl_kernel kernel) {
  std::array<char, 256> kernel_name{}, device_name{};
  cl_device_id device = nullptr;
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, kernel_name.size(), kernel_name.data(), nullptr);
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&device), nullptr);
  clGetDeviceInfo(device, CL_DEVICE_NAME, device_name.size(), device_name.data(), nullptr);
  return std::string_view(kernel_name.data()).starts_with(variable("FAILING_KERNEL")) &&
         std::string_view(device_name.data()).starts_with(variable("FAILING_DEVICE"));
}

}  // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  static std::atomic<long> left = std::strtol(variable("GOOD_LAUNCHES"), nullptr, 10);
  static const auto launch = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
  if (is_target(command_queue, kernel) && left-- <= 0) {
    const std::string_view failure = variable("FAILURE");
    if (failure == "crash") std::abort();
    if (failure == "hang") pause();
    return failure == "lost" ? clEnqueueMarkerWithWaitList(command_queue, 0, nullptr, event)
                             : CL_OUT_OF_RESOURCES;
  }
  return launch(command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
                num_events_in_wait_list, event_wait_list, event);
}
