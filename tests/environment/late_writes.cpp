// Preloaded, makes every device a GPU whose blocking writes land as late as OpenCL 1.2 allows. Only writes of one
// byte and without an event are held back: until their queue is finished, or else behind the buffer's next write.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstring>
#include <vector>

namespace {

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

struct Write {
  cl_command_queue queue;
  cl_mem buffer;
  std::size_t offset;
  unsigned char byte;
};

std::vector<Write> held;

/// Carries out, behind the work of `queue`, the writes that it holds and those to `buffer`.
void land(cl_command_queue queue, cl_mem buffer) {
  std::erase_if(held, [&](const Write& write) {
    if (write.queue != queue && write.buffer != buffer) return false;
    REAL(clEnqueueWriteBuffer)
    (queue, write.buffer, CL_TRUE, write.offset, 1, &write.byte, 0, nullptr, nullptr);
    REAL(clReleaseMemObject)(write.buffer);
    return true;
  });
}

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, std::size_t param_value_size,
                       void* param_value, std::size_t* param_value_size_ret) {
  const cl_int status =
      REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
  constexpr cl_device_type gpu = CL_DEVICE_TYPE_GPU;
  if (param_name == CL_DEVICE_TYPE && param_value != nullptr) std::memcpy(param_value, &gpu, sizeof gpu);
  return status;
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            std::size_t offset, std::size_t size, const void* ptr,
                            cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                            cl_event* event) {
  if (size == 1 && event == nullptr) {
    held.push_back({command_queue, buffer, offset, *static_cast<const unsigned char*>(ptr)});
    return REAL(clRetainMemObject)(buffer);
  }
  const cl_int status = REAL(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size, ptr,
                                                   num_events_in_wait_list, event_wait_list, event);
  land(command_queue, buffer);
  return status;
}

cl_int clFinish(cl_command_queue command_queue) {
  land(command_queue, nullptr);
  return REAL(clFinish)(command_queue);
}
