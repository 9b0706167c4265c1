// Finds the installed OpenCL drivers, and explains those that do not load.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include "runtime/core/user_files.hpp"
#include "runtime/core/vendor_library.hpp"
#include "runtime/opencl/api.hpp"
#include "runtime/opencl/pocl_cache.hpp"

namespace equirun::opencl {

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// PoCL aborts unless it finds ld, and a service may have no $PATH.
void ensure_pocl_linker() {
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((folder + "/ld").c_str(), X_OK) == 0) return;
  }
  if (access("/usr/bin/ld", X_OK) == 0) setenv("COMPILER_PATH", "/usr/bin", 0);
}

std::vector<cl::Platform> registered_platforms() {
  // The environment is shared by the whole process, so these change it only where PoCL would fail.
  [[maybe_unused]] static const bool prepared = (pocl_cache(), ensure_pocl_linker(), true);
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

/// Empty unless the user has replaced the system's folder of ICD files.
std::string chosen_vendors() {
  const std::string folder = variable("OCL_ICD_VENDORS");
  return folder.empty() ? variable("OPENCL_VENDOR_PATH") : folder;
}

std::vector<std::filesystem::path> icd_files() {
  const std::string folder = chosen_vendors();
  std::vector<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "/etc/OpenCL/vendors" : folder, absent)) {
    if (entry.path().extension() == ".icd") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// Why the ICD loader dropped `library`, or empty if it did not. This loads nothing.
std::string why_dropped(const std::string& library) {
  if (library.empty()) return "it names no library";
  dlerror();
  if (void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(handle);
    return "";
  }
  const char* error = dlerror();
  return error != nullptr ? error
                          : library + " has no platform that answers, or lacks a library that 'ldd' names";
}

/// The ICD loader drops a broken driver silently.
void explain_dropped_drivers(std::size_t platforms, std::vector<Absence>& absences) {
  const std::vector<std::filesystem::path> files = icd_files();
  if (platforms >= files.size()) return;
  for (const std::filesystem::path& file : files) {
    const std::string why = why_dropped(trimmed(detail::read_file(file).value_or("")));
    if (!why.empty())
      absences.push_back({.reason = fmt::format("{}: {}", file.string(), why),
                          .remedy = "install that driver again, or remove the file"});
  }
}

/// Why Intel's CPU runtime 2026 must not be loaded from `path`, if so.
std::optional<Absence> intel_obstacle(const std::string& path) {
  std::error_code absent;
  // It finds its own folder by splitting /proc/self/maps at spaces.
  if (std::filesystem::canonical(path, absent).string().find(' ') != std::string::npos) {
    return Absence{.reason = fmt::format("{} cannot start from a path that has a space", path),
                   .remedy = "make the Python environment again, in a folder without one"};
  }
  // Such a file can turn on relaxed math, or replace the kernels.
  if (std::filesystem::exists("cl.cfg", absent)) {
    return Absence{
        .reason = "Intel's CPU runtime would obey the cl.cfg in this folder, which can change results",
        .remedy = "rename that file, or work in another folder"};
  }
  return std::nullopt;
}

struct KnownDriver {
  std::string_view platform;
  const char* library;
  std::optional<Absence> (*obstacle)(const std::string& path) = nullptr;
};

/// Containers get NVIDIA's driver without its ICD file, and pip cannot write one for Intel's CPU runtime.
constexpr std::array unregistered_drivers{KnownDriver{"NVIDIA CUDA", "libnvidia-opencl.so.1"},
                                          KnownDriver{"Intel(R) OpenCL", "libintelocl.so", intel_obstacle}};

bool has_name(const cl::Platform& platform, std::string_view wanted) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform(), CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  return name.data() == wanted;
}

/// Asks a driver for its platform, as the loader would. The loader passes on calls for a platform that it did not
/// list, since every OpenCL object starts with its driver's table of functions. Null if there is none.
cl_platform_id platform_in(const detail::SharedLibrary& driver) {
  const auto extension = driver.get<void*(const char*)>("clGetExtensionFunctionAddress");
  const auto list =
      reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(extension("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (list == nullptr || list(1, &platform, nullptr) != CL_SUCCESS || platform == nullptr) return nullptr;
  // Under cl_khr_icd 2.0, a loader takes the table from here instead.
  if (void* const set_table = extension("clIcdSetPlatformDispatchDataKHR"))
    reinterpret_cast<cl_int (*)(cl_platform_id, void*)>(set_table)(platform,
                                                                   *reinterpret_cast<void**>(platform));
  return platform;
}

void add_unregistered_drivers(std::vector<cl::Platform>& platforms, std::vector<Absence>& absences) {
  for (const KnownDriver& driver : unregistered_drivers) {
    if (std::ranges::any_of(platforms, [&](const auto& each) { return has_name(each, driver.platform); }))
      continue;
    const std::string path = detail::vendor_library_path(driver.library);
    if (const auto absence = driver.obstacle != nullptr ? driver.obstacle(path) : std::nullopt) {
      absences.push_back(*absence);
      continue;
    }
    try {
      if (cl_platform_id platform = platform_in(detail::open_vendor_library(path)))
        platforms.emplace_back(platform);
    } catch (const DeviceError& error) {
      if (path != driver.library)  // It is there, and broken.
        absences.push_back({.reason = fmt::format("{} does not load: {}", path, error.what()),
                            .remedy = "install that driver again"});
    }
  }
}

}  // namespace

std::vector<cl::Platform> find_platforms(std::vector<Absence>& absences) {
  std::vector<cl::Platform> platforms = registered_platforms();
  explain_dropped_drivers(platforms.size(), absences);
  if (chosen_vendors().empty()) add_unregistered_drivers(platforms, absences);
  return platforms;
}

std::string how_to_get_a_cpu_driver() {
  const std::string vendors = chosen_vendors();
  constexpr const char* install =
      "run \"pip install 'equirun[cpu]'\" if pip installed equirun, or else \"sudo apt install "
      "pocl-opencl-icd\"";
  if (vendors.empty()) return install;
  return fmt::format(
      "unset OCL_ICD_VENDORS and OPENCL_VENDOR_PATH, which allow only the drivers in {}; if none "
      "is installed, {}",
      vendors, install);
}

}  // namespace equirun::opencl
