// What the sources of this folder share. They use OpenCL 1.2, through its C++ bindings.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <memory>
#include <string>
#include <vector>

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

/// The ICD loader's platforms, and then those of drivers that are installed without an ICD file.
/// Each driver that does not load adds to `absences`.
std::vector<cl::Platform> find_platforms(std::vector<Absence>& absences);

/// Sets the family, the compute capability and the sub-groups. The type must be set.
void describe_sub_groups(const cl::Device& device, DeviceInfo& info);

/// The size of the kernel's sub-groups in such a group, or 0 if the driver cannot tell.
std::size_t sub_group_size_of(const cl::Kernel& kernel, const cl::Device& device, const Extent& group_size);

/// Advice for when no platform offers the CPU.
std::string how_to_get_a_cpu_driver();

std::unique_ptr<backend::Context> make_context(const cl::Device& device, const DeviceOptions& options);

}  // namespace equirun::opencl
