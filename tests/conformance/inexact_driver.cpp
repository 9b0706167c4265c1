#include "tests/conformance/inexact_driver.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <optional>

namespace equirun::test {

namespace {

std::optional<Inexactness> driver_faults;

}  // namespace

std::string with_inexact_estimates(const std::string& text, const Inexactness& inexactness) {
  std::string changed = text;
  for (const std::string_view call : {"= reciprocal_estimate(", "= rsqrt_estimate("}) {
    for (std::size_t at = changed.find(call); at != std::string::npos; at = changed.find(call, at)) {
      const std::size_t length = changed.find(';', at) - at;
      changed.replace(
          at, length,
          fmt::format("= SOFTWARE_FROM_BITS({0} + (({0} & 0xFFFF) * 25173 >> 5) % {1} + {2})",
                      "SOFTWARE_BITS_OF(" + changed.substr(at + 2, length - 2) + ")",
                      inexactness.most_ulps - inexactness.least_ulps + 1, inexactness.least_ulps));
    }
  }
  return changed;
}

InexactDriver::InexactDriver(const Inexactness& inexactness) {
  driver_faults = inexactness;
}

InexactDriver::~InexactDriver() {
  driver_faults.reset();
}

Device with_software_division(const Device& device) {
  DeviceInfo info = device.info();
  info.software_division = true;
  return Device(info, device.options());
}

}  // namespace equirun::test

using equirun::test::driver_faults;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): OpenCL's names.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                     const std::size_t* lengths, cl_int* status) {
  const auto create =
      reinterpret_cast<decltype(&clCreateProgramWithSource)>(dlsym(RTLD_NEXT, "clCreateProgramWithSource"));
  if (!driver_faults) return create(context, count, strings, lengths, status);
  std::string text;
  for (cl_uint i = 0; i < count; ++i)
    text += lengths != nullptr && lengths[i] != 0 ? std::string(strings[i], lengths[i]) : strings[i];
  text = with_inexact_estimates(text, *driver_faults);
  const char* whole = text.c_str();
  return create(context, 1, &whole, nullptr, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* given,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  std::string flags = given != nullptr ? given : "";
  if (driver_faults) {
    constexpr std::string_view exact = "-cl-fp32-correctly-rounded-divide-sqrt";
    if (const std::size_t at = flags.find(exact); at != std::string::npos) flags.erase(at, exact.size());
    if (driver_faults->flushes_denormals) flags += " -cl-denorms-are-zero";
  }
  const auto build = reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, "clBuildProgram"));
  return build(program, count, devices, flags.c_str(), notify, data);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
