#include "runtime/cuda/plugin_loader.hpp"

#include "runtime/core/plugin.hpp"

namespace equirun::cuda {

std::string plugin_path() {
  return detail::find_plugin("EQUIRUN_CUDA_PLUGIN", "libequirun_cuda.so");
}

const EquirunPlugin& load_plugin(const std::string& path) {
  return detail::open_plugin<EquirunPlugin>(path, EQUIRUN_PLUGIN_ENTRY, EQUIRUN_PLUGIN_VERSION);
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
