#include <fmt/format.h>
#include <sched.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "runtime/opencl/api.hpp"
#include "runtime/opencl/opencl_backend.hpp"

namespace equirun::opencl {

namespace {

struct Found {
  cl::Device device;
  DeviceInfo info;
};

std::string trimmed(const std::string& text) {
  const std::string_view padding(" \0", 2);
  const std::size_t first = text.find_first_not_of(padding);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(padding) + 1 - first);
}

// NVIDIA has no sub-group extension, but from Kepler on takes shuffles as inline PTX.
unsigned shuffle_width(const cl::Device& device, const std::string& extensions) {
  if (extensions.find("cl_nv_device_attribute_query") == std::string::npos) return 0;
  if (device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() < 3) return 0;
  return device.getInfo<CL_DEVICE_WARP_SIZE_NV>();
}

std::string uuid_of(const cl::Device& device, const std::string& extensions) {
  std::array<std::uint8_t, CL_UUID_SIZE_KHR> uuid{};
  const bool known =
      extensions.find("cl_khr_device_uuid") != std::string::npos &&
      clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, uuid.size(), uuid.data(), nullptr) == CL_SUCCESS;
  return known ? fmt::format("{:02x}", fmt::join(uuid, "")) : "";
}

DeviceInfo describe_device(const cl::Device& device, const std::string& platform) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  DeviceInfo info;
  info.name = trimmed(device.getInfo<CL_DEVICE_NAME>());
  info.platform = platform;
  info.driver = trimmed(device.getInfo<CL_DRIVER_VERSION>());
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.type = DeviceType::cpu;
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.type = DeviceType::gpu;
  info.hardware = info.type == DeviceType::cpu ? "host" : uuid_of(device, extensions);
  info.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  info.max_group_size = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                 device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()[0]);
  info.local_memory_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  info.memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  info.max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  info.view_alignment_bytes = std::max<std::size_t>(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, 1);
  info.shuffle_width = shuffle_width(device, extensions);
  info.has_warp_reduce =
      info.shuffle_width != 0 && device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() >= 8;
  info.has_double = extensions.find("cl_khr_fp64") != std::string::npos;
  info.has_atomic_64 = extensions.find("cl_khr_int64_base_atomics") != std::string::npos;
  // llvmpipe plays a GPU, and Mesa 22's silently ends an item's loops after 65,535 turns.
  info.has_cpu_shape = !info.name.starts_with("llvmpipe");
  return info;
}

std::vector<cl::Platform> list_platforms() {
  // The loader that comes with CUDA cuts this list at its first colon, in place, and child processes would then lack
  // the other drivers.
  char* const drivers = std::getenv("OCL_ICD_FILENAMES");
  const std::string whole = drivers != nullptr ? drivers : "";
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    platforms.clear();  // The loader reports an empty list as an error.
  }
  if (drivers != nullptr && whole != drivers) whole.copy(drivers, whole.size());
  return platforms;
}

std::vector<Found> enumerate(std::vector<Absence>& absences) {
  const std::vector<cl::Platform> platforms = list_platforms();
  if (platforms.empty()) {
    absences.push_back({.reason = "no OpenCL platform is installed",
                        .remedy =
                            "for the CPU run 'sudo apt install pocl-opencl-icd', and for a GPU install its "
                            "vendor's OpenCL driver"});
  }

  std::vector<Found> found;
  for (const cl::Platform& platform : platforms) {
    std::string name = "a platform";
    std::string problem = "has no usable device";
    const std::size_t before = found.size();
    try {
      name = trimmed(platform.getInfo<CL_PLATFORM_NAME>());
      if (name == "Portable Computing Language") name += " (PoCL)";
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices) {
        if (device.getInfo<CL_DEVICE_AVAILABLE>() != 0 &&
            device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() != 0) {
          found.push_back({device, describe_device(device, name)});
        }
      }
    } catch (const cl::Error& error) {
      problem = "failed: " + describe(error);
    }
    if (found.size() == before) {
      absences.push_back({.reason = fmt::format("{} {}", name, problem),
                          .remedy = name.ends_with("(PoCL)")
                                        ? "it needs a cache: set POCL_CACHE_DIR to a writable folder"
                                        : "check or remove its driver"});
    }
  }
  return found;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                                             : ~0U;
}

// Sub-devices are made once and never released: PoCL 3.1's events do not retain theirs,
// and a worker that lets go of its last event late then crashes.
cl::Device sub_device(const cl::Device& whole, unsigned cores) {
  static std::mutex mutex;
  static auto& made = *new std::map<std::pair<cl_device_id, unsigned>, std::vector<cl::Device>>;
  const std::scoped_lock lock(mutex);
  std::vector<cl::Device>& parts = made[{whole(), cores}];
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, cores,
                                                 CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  if (parts.empty()) cl::Device(whole).createSubDevices(counts, &parts);
  return parts.at(0);
}

// A sub-device limits one Device to some cores, where an environment variable would limit the process.
cl::Device limit_cores(const Found& whole, unsigned threads) {
  const unsigned cores = threads != 0 ? threads : usable_cores();
  if (whole.info.type != DeviceType::cpu || cores >= whole.info.compute_units) return whole.device;
  try {
    // Mesa 22's Rusticl has no sub-devices, and asking for one jumps to a null pointer.
    if (whole.device.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() < 2)
      throw cl::Error(CL_DEVICE_PARTITION_FAILED, "clCreateSubDevices");
    return sub_device(whole.device, cores);
  } catch (const cl::Error& error) {
    if (threads == 0) return whole.device;
    throw DeviceError(fmt::format("it cannot be limited to {} threads: {}", threads, describe(error)));
  }
}

}  // namespace

void list(Inventory& inventory) {
  bool nvidia_listed = false;
  for (const Found& found : enumerate(inventory.absences)) {
    inventory.devices.push_back(found.info);
    nvidia_listed = nvidia_listed || found.info.platform.starts_with("NVIDIA");
  }
  std::error_code ignored;
  if (!nvidia_listed && std::filesystem::exists("/dev/nvidiactl", ignored)) {
    inventory.absences.push_back(
        {.reason = "NVIDIA's driver is loaded, but its OpenCL platform is not registered",
         .remedy = "put the line 'libnvidia-opencl.so.1' in /etc/OpenCL/vendors/nvidia.icd"});
  }
}

std::unique_ptr<backend::Context> open(unsigned index, const DeviceOptions& options) {
  std::vector<Absence> absences;
  const std::vector<Found> found = enumerate(absences);
  if (index >= found.size()) throw DeviceError("the device is gone");
  return checked([&] { return make_context(limit_cores(found[index], options.threads), options); });
}

}  // namespace equirun::opencl
