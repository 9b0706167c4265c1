// Preloaded into the command, this spoils every OpenCL call of one kind after the first $GOOD_CALLS.
// $FAILING_CALL is "allocate", "build", "write", "read" or, by default, a launch: of all kernels, or of
// $FAILING_KERNEL; and on all devices, or on those whose name starts with $FAILING_DEVICE.
// By $FAILURE, such a launch is refused, which is the default, or is a "crash", a "hang" or "lost"; or it fails
// "late", which only its event shows.
// Given $KERNEL_GROUP_SIZE or $KERNEL_SUB_GROUP_SIZE, those kernels have that limit or that size, and no other fault.
#define CL_TARGET_OPENCL_VERSION 210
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

/// 0 if the variable is not set.
std::size_t size_in(const char* name) {
  return std::strtoul(variable(name), nullptr, 10);
}

bool fails(std::string_view call) {
  static std::atomic<long> left = std::strtol(variable("GOOD_CALLS"), nullptr, 10);
  return call == variable("FAILING_CALL") && left-- <= 0;
}

cl_device_id device_of(cl_command_queue queue) {
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&device), nullptr);
  return device;
}

bool is_target(cl_device_id device, cl_kernel kernel) {
  std::array<char, 256> kernel_name{}, device_name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, kernel_name.size(), kernel_name.data(), nullptr);
  clGetDeviceInfo(device, CL_DEVICE_NAME, device_name.size(), device_name.data(), nullptr);
  return std::string_view(kernel_name.data()).starts_with(variable("FAILING_KERNEL")) &&
         std::string_view(device_name.data()).starts_with(variable("FAILING_DEVICE"));
}

void replace_size(const char* name, cl_device_id device, cl_kernel kernel, void* answer) {
  if (answer != nullptr && size_in(name) != 0 && is_target(device, kernel))
    *static_cast<std::size_t*>(answer) = size_in(name);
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
  const bool targeted = is_target(device_of(command_queue), kernel);
  if (const std::size_t most = size_in("KERNEL_GROUP_SIZE"); most != 0) {
    if (targeted && local_work_size[0] > most) return CL_INVALID_WORK_GROUP_SIZE;
  } else if (targeted && size_in("KERNEL_SUB_GROUP_SIZE") == 0 && fails("")) {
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

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info param_name,
                                size_t param_value_size, void* param_value, size_t* param_value_size_ret) {
  const cl_int status = DRIVERS(clGetKernelWorkGroupInfo)(kernel, device, param_name, param_value_size,
                                                          param_value, param_value_size_ret);
  if (param_name == CL_KERNEL_WORK_GROUP_SIZE) replace_size("KERNEL_GROUP_SIZE", device, kernel, param_value);
  return status;
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info param_name,
                               size_t input_value_size, const void* input_value, size_t param_value_size,
                               void* param_value, size_t* param_value_size_ret) {
  const cl_int status =
      DRIVERS(clGetKernelSubGroupInfo)(kernel, device, param_name, input_value_size, input_value,
                                       param_value_size, param_value, param_value_size_ret);
  if (param_name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)
    replace_size("KERNEL_SUB_GROUP_SIZE", device, kernel, param_value);
  return status;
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
