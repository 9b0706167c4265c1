// OpenCL 1.2 through its C++ bindings, for this folder alone.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <memory>
#include <string>

#include "runtime/core/backend.hpp"

namespace equirun::opencl {

/// Without the spaces and NULs that drivers pad their answers with.
std::string trimmed(const std::string& text);

std::string describe(const cl::Error& error);
/// Throws DeviceMemoryError or DeviceError.
[[noreturn]] void raise(const cl::Error& error);

/// Runs OpenCL calls, turning their errors into ours.
template <class Call>
auto checked(const Call& call) {
  try {
    return call();
  } catch (const cl::Error& error) {
    raise(error);
  }
}

std::unique_ptr<backend::Context> make_context(const cl::Device& device, const DeviceOptions& options);

}  // namespace equirun::opencl
