#include "runtime/core/plugin.hpp"

#include <link.h>

#include <cstdlib>

namespace equirun::detail {

namespace {

namespace fs = std::filesystem;

/// The library that holds this code, or nothing if the program itself does.
fs::path own_library() noexcept {
  Dl_info ignored{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_library), &ignored, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  std::error_code unknown;
  return object != nullptr && *object->l_name != '\0' ? fs::canonical(object->l_name, unknown) : fs::path();
}

// Resolved at load time: the loader's path may be relative, and the program may change its working folder.
const fs::path loaded_from = own_library();

}  // namespace

std::string find_plugin(const char* variable, const char* file) {
  const char* chosen = std::getenv(variable);
  if (chosen != nullptr && *chosen != '\0') return fs::absolute(chosen);
  std::error_code ignored;
  const bool in_program = loaded_from.empty();
  const fs::path folder =
      (in_program ? fs::read_symlink("/proc/self/exe", ignored) : loaded_from).parent_path();
  return (folder / (in_program ? EQUIRUN_PLUGINS_FROM_BIN : "equirun") / file).lexically_normal();
}

}  // namespace equirun::detail
