#include "runtime/cuda/plugin_loader.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "runtime/core/shared_library.hpp"

namespace equirun::cuda {

namespace fs = std::filesystem;

std::string plugin_path() {
  const char* chosen = std::getenv("EQUIRUN_CUDA_PLUGIN");
  if (chosen != nullptr && *chosen != '\0') return fs::absolute(chosen);
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  return prefix / "lib" / "equirun" / "libequirun_cuda.so";
}

const EquirunPlugin& load_plugin(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) throw DeviceError(fmt::format("there is no plugin at {}", path));
  const auto entry = detail::SharedLibrary(path).find<decltype(equirun_plugin)>(EQUIRUN_PLUGIN_ENTRY);
  const EquirunPlugin* plugin = entry != nullptr ? entry() : nullptr;
  if (plugin == nullptr) throw DeviceError(fmt::format("{} is not an equirun plugin", path));
  if (plugin->version != EQUIRUN_PLUGIN_VERSION) {
    throw DeviceError(fmt::format("the plugin {} has version {}, but this equirun needs version {}", path,
                                  plugin->version, EQUIRUN_PLUGIN_VERSION));
  }
  return *plugin;
}

void check(const EquirunPlugin& plugin, int status) {
  if (status != 0) throw DeviceError(plugin.last_error());
}

std::vector<const char*> compiler_options(Math math) {
  if (math == Math::fast) return {"--std=c++17", "--fmad=true", "--prec-div=false", "--prec-sqrt=false"};
  return {"--std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"};
}

std::string compile(const EquirunPlugin& plugin, const std::string& source, unsigned architecture,
                    Math math) {
  const std::vector<const char*> options = compiler_options(math);
  const char* binary = nullptr;
  std::size_t size_bytes = 0;
  check(plugin,
        plugin.compile(source.c_str(), architecture, options.data(), options.size(), &binary, &size_bytes));
  return {binary, size_bytes};
}

}  // namespace equirun::cuda
