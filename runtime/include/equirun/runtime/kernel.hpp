#pragma once

#include <array>
#include <cstddef>
#include <equirun/runtime/buffer.hpp>
#include <equirun/runtime/event.hpp>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace equirun {

struct Extent {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;

  [[nodiscard]] std::size_t volume() const { return x * y * z; }
};

/// A 1-D, 2-D or 3-D grid of groups. Launching one with no groups does nothing.
struct Grid {
  Extent groups;
  Extent group_size;
};

/// Kernel parameters that point into device memory.
template <class T>
using In = View<const T>;
template <class T>
using Out = View<T>;

namespace detail {

struct LoadedProgram;
struct LoadedKernel;

/// A value to copy, or else a region of device memory.
struct Argument {
  const void* value = nullptr;
  Region region;
};

template <class T>
Argument argument(const View<T>& view) {
  return {nullptr, view.region()};
}

template <class T>
Argument argument(const T& value) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_same_v<T, bool>);
  return {&value, {nullptr, 0, sizeof(T)}};
}

std::shared_ptr<LoadedKernel> find_kernel(const std::shared_ptr<LoadedProgram>& program,
                                          const std::string& name, std::size_t parameters);
Event launch(LoadedKernel& kernel, const Grid& grid, std::span<const Argument> arguments);

}  // namespace detail

/// A kernel with its parameter types, so that a mismatched launch does not compile.
template <class... Parameters>
class Kernel {
 public:
  static constexpr std::size_t parameter_count = sizeof...(Parameters);

  Kernel() = default;
  explicit Kernel(std::shared_ptr<detail::LoadedKernel> kernel) : kernel_(std::move(kernel)) {}

  /// Queues the kernel behind the device's earlier work, and returns at once.
  Event launch(const Grid& grid, const Parameters&... arguments) const {
    if (!kernel_) throw InputError("launch: the kernel was not taken from a program");
    const std::array<detail::Argument, parameter_count> packed{detail::argument(arguments)...};
    return detail::launch(*kernel_, grid, packed);
  }

 private:
  std::shared_ptr<detail::LoadedKernel> kernel_;
};

/// Compiled kernels, from Device::build.
class Program {
 public:
  explicit Program(std::shared_ptr<detail::LoadedProgram> program) : program_(std::move(program)) {}

  /// `K` is a Kernel<...>. Throws DeviceError if there is no such kernel or it takes other parameters.
  template <class K>
  [[nodiscard]] K kernel(const std::string& name) const {
    return K(detail::find_kernel(program_, name, K::parameter_count));
  }

 private:
  std::shared_ptr<detail::LoadedProgram> program_;
};

}  // namespace equirun
