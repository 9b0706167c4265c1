#pragma once

#include <dlfcn.h>

#include <equirun/error.hpp>
#include <string>

namespace equirun::detail {

/// A library loaded at run time. It is never unloaded: drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw DeviceError(dlerror());
  }

  /// Null if the library lacks it.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <class Function>
  [[nodiscard]] Function* get(const char* name) const {
    Function* function = find<Function>(name);
    if (function == nullptr) throw DeviceError(dlerror());
    return function;
  }

 private:
  void* handle_;
};

}  // namespace equirun::detail
