#include "runtime/cuda/plugin/libraries.hpp"

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "runtime/core/vendor_library.hpp"

namespace equirun::cuda {

namespace {

/// A major release of CUDA. Its machine code runs on any driver of that release or a later one.
struct Release {
  int major;
  int oldest_driver;
  std::uint32_t oldest_architecture;
  const char* nvrtc;
  const char* blas;
};

constexpr std::array releases{Release{13, 580, 75, "libnvrtc.so.13", "libcublas.so.13"},
                              Release{12, 525, 50, "libnvrtc.so.12", "libcublas.so.12"},
                              Release{11, 450, 35, "libnvrtc.so.11.2", "libcublas.so.11"}};

detail::SharedLibrary open_library(const std::string& file) {
  const std::string path = detail::vendor_library_path(file);
  try {
    return detail::open_vendor_library(path);
  } catch (const DeviceError&) {
    // A toolkit's folder need not be on the system's search path.
    const std::string in_toolkit = EQUIRUN_CUDA_LIBRARY_DIR "/" + file;
    if (path != file || access(in_toolkit.c_str(), F_OK) != 0) throw;
    return detail::open_vendor_library(in_toolkit);
  }
}

/// NVRTC opens a second library by its bare name, and so may miss it in a folder that is not on the search path.
void load_builtins(const Compiler& nvrtc) {
  Dl_info found{};
  if (dladdr(reinterpret_cast<void*>(nvrtc.nvrtcVersion), &found) == 0) return;
  const std::string path = found.dli_fname;
  dlopen((path.substr(0, path.rfind('/')) + "/libnvrtc-builtins.so." + nvrtc.version()).c_str(), RTLD_LAZY);
}

/// Loads each file once. Cards of different ages may need two releases in one process.
template <class Library>
const Library& loaded(const std::string& file) {
  static std::mutex mutex;
  static auto& all = *new std::map<std::string, Library>;  // Never freed, since a device may outlive statics.
  const std::scoped_lock lock(mutex);
  if (!all.contains(file)) {
    all.emplace(file, Library{open_library(file)});
    if constexpr (std::is_same_v<Library, Compiler>) load_builtins(all.at(file));
  }
  return all.at(file);
}

/// Why the card or the driver cannot run that release's code, or empty if they can.
std::string obstacle(const Release& release, std::uint32_t architecture) {
  if (architecture < release.oldest_architecture) {
    return "is too new for sm_" + std::to_string(architecture) + ": it starts at sm_" +
           std::to_string(release.oldest_architecture);
  }
  int version = 0;
  try {
    version = driver().version();
  } catch (const DeviceError&) {
    return "";  // Compiling needs no driver.
  }
  if (version / 1000 >= release.major) return "";
  return "needs driver " + std::to_string(release.oldest_driver) + " or later, and this one is for CUDA " +
         version_text(version);
}

/// The newest that is installed and suits both the driver and the card.
template <class Library>
const Library& newest_suitable(const std::string& name, const char* const Release::*file,
                               std::uint32_t architecture) {
  std::string errors;
  for (const Release& release : releases) {
    try {
      if (obstacle(release, architecture).empty()) return loaded<Library>(release.*file);
    } catch (const DeviceError& error) {
      if (errors.empty()) errors = std::string(" (") + error.what() + ")";
    }
  }
  std::string unsuitable;
  for (const Release& release : releases) {
    const std::string why = obstacle(release, architecture);
    if (why.empty()) continue;
    try {
      loaded<Library>(release.*file);
      unsuitable = std::to_string(release.major) + ' ' + why;  // The oldest that is installed comes nearest.
    } catch (const DeviceError&) {
      continue;
    }
  }
  if (!unsuitable.empty()) throw UnsuitableLibrary(name + ' ' + unsuitable);
  throw MissingLibrary(name + " is not installed" + errors);
}

}  // namespace

std::string version_text(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

int Driver::version() const {
  int found = 0;
  check(cuDriverGetVersion(&found), "cuDriverGetVersion");
  return found;
}

void Driver::check(CUresult result, const char* call) const {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  const std::string message = std::string(call) + " gave '" + (text != nullptr ? text : "error") + "' (" +
                              std::to_string(result) + ")";
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw DeviceMemoryError(message);
  throw DeviceError(message);
}

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor), "nvrtcVersion");
  return std::to_string(major) + '.' + std::to_string(minor);
}

void Compiler::check(nvrtcResult result, const char* call) const {
  if (result != NVRTC_SUCCESS) throw DeviceError(std::string(call) + " gave " + nvrtcGetErrorString(result));
}

void Blas::check(int status, const char* call) {
  if (status != 0) throw DeviceError(std::string(call) + " gave status " + std::to_string(status));
}

const Driver& driver() {
  static const Driver instance = [] {
    const auto library = [] {
      try {
        return open_library("libcuda.so.1");
      } catch (const DeviceError& error) {
        throw DeviceError(std::string("NVIDIA's driver is not installed (") + error.what() + ")");
      }
    };
    Driver started{library()};
    started.check(started.cuInit(0), "cuInit");
    return started;
  }();
  return instance;
}

const Compiler& compiler(std::uint32_t architecture) {
  return newest_suitable<Compiler>("NVRTC", &Release::nvrtc, architecture);
}

const Blas& blas(std::uint32_t architecture) {
  return newest_suitable<Blas>("cuBLAS", &Release::blas, architecture);
}

}  // namespace equirun::cuda
