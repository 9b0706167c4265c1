#include "runtime/opencl/api.hpp"

#include <fmt/format.h>

namespace equirun::opencl {

namespace {

const char* error_name(cl_int code) {
#define NAME(constant) \
  case constant:       \
    return #constant
  switch (code) {
    NAME(CL_DEVICE_NOT_FOUND);
    NAME(CL_DEVICE_NOT_AVAILABLE);
    NAME(CL_COMPILER_NOT_AVAILABLE);
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME(CL_OUT_OF_RESOURCES);
    NAME(CL_OUT_OF_HOST_MEMORY);
    NAME(CL_BUILD_PROGRAM_FAILURE);
    NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAME(CL_INVALID_VALUE);
    NAME(CL_INVALID_DEVICE);
    NAME(CL_INVALID_COMMAND_QUEUE);
    NAME(CL_INVALID_MEM_OBJECT);
    NAME(CL_INVALID_BINARY);
    NAME(CL_INVALID_BUILD_OPTIONS);
    NAME(CL_INVALID_KERNEL_NAME);
    NAME(CL_INVALID_ARG_VALUE);
    NAME(CL_INVALID_ARG_SIZE);
    NAME(CL_INVALID_WORK_GROUP_SIZE);
    NAME(CL_INVALID_WORK_ITEM_SIZE);
    NAME(CL_INVALID_BUFFER_SIZE);
    NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
      return "error";
  }
#undef NAME
}

}  // namespace

std::string trimmed(const std::string& text) {
  const std::string_view padding(" \r\n\0", 4);
  const std::size_t first = text.find_first_not_of(padding);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(padding) + 1 - first);
}

std::string describe(const cl::Error& error) {
  return fmt::format("{} gave {} ({})", error.what(), error_name(error.err()), error.err());
}

void raise(const cl::Error& error) {
  // Drivers also give the last two codes for a crashed kernel, so they mean a lack of memory only when allocating.
  const bool allocating = std::string_view(error.what()) == "clCreateBuffer";
  if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
      (allocating && (error.err() == CL_OUT_OF_RESOURCES || error.err() == CL_OUT_OF_HOST_MEMORY))) {
    throw DeviceMemoryError(describe(error));
  }
  throw DeviceError(describe(error));
}

}  // namespace equirun::opencl
