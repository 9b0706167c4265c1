// Preloaded into the command, this spoils every OpenCL call of one kind after the first $GOOD_CALLS.
// $FAILING_CALL is "allocate", "build", "write", "read" or, by default, a launch: of all kernels, or of
// $FAILING_KERNEL; and on all devices, or on those whose name starts with $FAILING_DEVICE.
// By $FAILURE, such a launch is refused, which is the default, or is a "crash", a "hang" or "lost"; or it fails
// "late", which only its event shows.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>

#define DRIVERS(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool fails(std::string_view call) {
  static std::atomic<long> left = std::strtol(variable("GOOD_CALLS"), nullptr, 10);
  return call == variable("FAILING_CALL") && left-- <= 0;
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

cl_int fail_late(cl_command_queue queue, cl_event* event) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
  *event = clCreateUserEvent(context, nullptr);
  return clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
}

}  // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  if (is_target(command_queue, kernel) && fails("")) {
    const std::string_view failure = variable("FAILURE");
    if (failure == "crash") std::abort();
    if (failure == "hang") pause();
    if (failure == "late") return fail_late(command_queue, event);
    return failure == "lost" ? clEnqueueMarkerWithWaitList(command_queue, 0, nullptr, event)
                             : CL_OUT_OF_RESOURCES;
  }
  return DRIVERS(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                         global_work_size, local_work_size, num_events_in_wait_list,
                                         event_wait_list, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr,
                      cl_int* errcode_ret) {
  if (!fails("allocate")) return DRIVERS(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
  *errcode_ret = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id* device_list,
                      const char* options, void (*pfn_notify)(cl_program, void*), void* user_data) {
  if (fails("build")) return CL_BUILD_PROGRAM_FAILURE;
  return DRIVERS(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void* ptr, cl_uint num_events_in_wait_list,
                            const cl_event* event_wait_list, cl_event* event) {
  if (fails("write")) return CL_OUT_OF_RESOURCES;
  return DRIVERS(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size, ptr,
                                       num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void* ptr, cl_uint num_events_in_wait_list,
                           const cl_event* event_wait_list, cl_event* event) {
  if (fails("read")) return CL_OUT_OF_RESOURCES;
  return DRIVERS(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                      num_events_in_wait_list, event_wait_list, event);
}
