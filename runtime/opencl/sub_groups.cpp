// Which sub-group instructions a driver offers, and at which sizes.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/opencl/api.hpp"

namespace equirun::opencl {

namespace {

/// By PCI's numbers, which Mesa's drivers report too.
GpuFamily family_of(const cl::Device& device) {
  switch (device.getInfo<CL_DEVICE_VENDOR_ID>()) {
    case 0x10DE:
      return GpuFamily::nvidia;
    case 0x1002:
      return GpuFamily::amd;
    case 0x8086:
      return GpuFamily::intel;
    default:
      return GpuFamily::other;
  }
}

/// For what the bindings of OpenCL 1.2 cannot ask. Empty if the driver does not know the question.
template <class T>
std::vector<T> numbers_of(const cl::Device& device, cl_device_info question) {
  std::vector<T> numbers(16);
  std::size_t bytes = 0;
  const cl_int status =
      clGetDeviceInfo(device(), question, numbers.size() * sizeof(T), numbers.data(), &bytes);
  numbers.resize(status == CL_SUCCESS ? std::min(numbers.size(), bytes / sizeof(T)) : 0);
  return numbers;
}

std::vector<SubGroups> on_offer(const cl::Device& device, const DeviceInfo& info) {
  const std::string extensions = ' ' + trimmed(device.getInfo<CL_DEVICE_EXTENSIONS>()) + ' ';
  const auto has = [&](const std::string& name) {
    return extensions.find(' ' + name + ' ') != std::string::npos;
  };
  // NVIDIA has no extension for them, but from Kepler on takes shuffles as inline PTX.
  if (info.compute_capability >= 30) return {{SubGroupForm::ptx, device.getInfo<CL_DEVICE_WARP_SIZE_NV>()}};

  std::vector<SubGroups> offered;
  const auto add = [&](SubGroupForm form, std::size_t size) {
    if (std::has_single_bit(size) && size >= 4 && size <= 64)
      offered.push_back({form, static_cast<unsigned>(size)});
  };
  if (info.family == GpuFamily::amd && has("cl_amd_device_attribute_query")) {
    for (const cl_uint size : numbers_of<cl_uint>(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD))
      add(SubGroupForm::amd, size);
  }
  const bool has_khr = has("cl_khr_subgroup_shuffle") && has("cl_khr_subgroup_ballot") &&
                       (has("cl_khr_subgroups") || has("cl_intel_subgroups"));
  // Oclgrind reports a question that it does not know.
  if (!has_khr && !has("cl_intel_subgroups")) return offered;
  std::vector<std::size_t> sizes = numbers_of<std::size_t>(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  // A thread of Intel's GPUs has 4 KiB of registers, so narrow sub-groups leave more to each item.
  std::ranges::sort(sizes, {}, [](std::size_t size) { return size < 8 ? SIZE_MAX : size; });
  if (has("cl_intel_required_subgroup_size")) {
    for (const std::size_t size : sizes) {
      if (has("cl_intel_subgroups")) add(SubGroupForm::intel, size);
      if (has_khr) add(SubGroupForm::khr, size);
    }
  } else if (has_khr && info.type == DeviceType::gpu) {
    // The compiler chooses each kernel's size. Our operations work within any multiple of theirs, so take the least.
    constexpr cl_device_info preferred_group_multiple = 0x1067;
    if (sizes.empty()) sizes = numbers_of<std::size_t>(device, preferred_group_multiple);
    if (!sizes.empty()) add(SubGroupForm::khr, std::min<std::size_t>(std::ranges::min(sizes), 32));
  }
  return offered;
}

}  // namespace

void describe_sub_groups(const cl::Device& device, DeviceInfo& info) {
  if (info.type == DeviceType::gpu) info.family = family_of(device);
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") != std::string::npos) {
    info.compute_capability = 10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                              device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
  }
  info.offered_sub_groups = on_offer(device, info);
  if (!info.offered_sub_groups.empty()) info.sub_groups = info.offered_sub_groups.front();
}

std::size_t sub_group_size_of(const cl::Kernel& kernel, const cl::Device& device, const Extent& group_size) {
  // The query joined the core in version 2.1. We link to 1.2, and an older driver has no entry for the loader to call.
  void* const function = device.getInfo<CL_DEVICE_VERSION>() >= "OpenCL 2.1"
                             ? dlsym(RTLD_DEFAULT, "clGetKernelSubGroupInfo")
                             : clGetExtensionFunctionAddressForPlatform(device.getInfo<CL_DEVICE_PLATFORM>(),
                                                                        "clGetKernelSubGroupInfoKHR");
  const auto query = reinterpret_cast<cl_int (*)(cl_kernel, cl_device_id, cl_uint, std::size_t, const void*,
                                                 std::size_t, void*, std::size_t*)>(function);
  const std::array items{group_size.x, group_size.y, group_size.z};
  std::size_t size = 0;
  const bool answered =
      query != nullptr && query(kernel(), device(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE_KHR,
                                sizeof items, items.data(), sizeof size, &size, nullptr) == CL_SUCCESS;
  return answered ? size : 0;
}

}  // namespace equirun::opencl
