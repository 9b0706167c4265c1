// Lends an OpenCL device's queue and memory to CLBlast, or to any other OpenCL library. Link equirun::opencl too.
// Nothing is copied, and work on that queue runs in order with equirun's. The handles stay equirun's.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <cstddef>
#include <equirun/runtime/device.hpp>

namespace equirun {

/// Throws InputError unless it is an OpenCL device.
inline cl_command_queue opencl_queue(const Device& device) {
  if (device.info().backend != "opencl")
    throw InputError("an OpenCL library needs an OpenCL device, which " + device.info().id + " is not");
  return static_cast<cl_command_queue>(device.native_queue());
}

struct OpenClView {
  cl_mem memory = nullptr;  ///< The whole buffer; null for an empty view.
  std::size_t offset = 0;   ///< In elements, as is the size.
  std::size_t size = 0;
};

/// Valid while the view's buffer lives. Throws InputError unless that is the device's, and the device OpenCL's.
template <class T>
OpenClView opencl_view(const Device& device, View<T> view) {
  opencl_queue(device);
  return {static_cast<cl_mem>(device.native_memory(view.region())), view.region().offset_bytes / sizeof(T),
          view.size()};
}

}  // namespace equirun
