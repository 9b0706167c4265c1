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
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

struct Extent {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;

  [[nodiscard]] std::size_t volume() const { return x * y * z; }
};

/// A 1-D, 2-D or 3-D grid of groups. Launching one with no groups does nothing.
struct Grid {
  /// These are CUDA's limits. They hold on every device, so that what runs on one runs on all.
  static constexpr Extent most_groups{0x7FFFFFFF, 65535, 65535};
  static constexpr std::size_t deepest_group = 64;  ///< Along z.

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

/// A span that is not a list of views would pass a host address.
template <class T, std::size_t Size>
Argument argument(const std::span<T, Size>&) = delete;

template <class T>
inline constexpr bool is_view_list = false;
template <class T>
inline constexpr bool is_view_list<std::span<const View<T>>> = true;

void require_list_size(const LoadedKernel& kernel, std::size_t size);

template <class T>
void append_arguments(std::vector<Argument>& packed, const LoadedKernel& kernel, const T& parameter) {
  if constexpr (is_view_list<T>) {
    require_list_size(kernel, parameter.size());
    for (const auto& view : parameter) packed.push_back(argument(view));
  } else {
    packed.push_back(argument(parameter));
  }
}

std::shared_ptr<LoadedKernel> find_kernel(const std::shared_ptr<LoadedProgram>& program,
                                          const std::string& name, std::size_t parameters,
                                          std::size_t list_size);
Event launch(LoadedKernel& kernel, const Grid& grid, std::span<const Argument> arguments);

}  // namespace detail

/// A kernel with its parameter types, so that a mismatched launch does not compile.
/// A list, `std::span<const In<T>>` or `std::span<const Out<T>>`, stands for one pointer for each view.
template <class... Parameters>
class Kernel {
 public:
  static constexpr std::size_t parameter_count = sizeof...(Parameters);
  static constexpr std::size_t list_count =
      (std::size_t{0} + ... + std::size_t{detail::is_view_list<Parameters>});

  Kernel() = default;
  explicit Kernel(std::shared_ptr<detail::LoadedKernel> kernel) : kernel_(std::move(kernel)) {}

  /// Queues the kernel behind the device's earlier work, and returns at once.
  Event launch(const Grid& grid, const Parameters&... arguments) const {
    if (!kernel_) throw InputError("launch: the kernel was not taken from a program");
    if constexpr (list_count == 0) {
      const std::array<detail::Argument, parameter_count> packed{detail::argument(arguments)...};
      return detail::launch(*kernel_, grid, packed);
    } else {
      std::vector<detail::Argument> packed;
      (detail::append_arguments(packed, *kernel_, arguments), ...);
      return detail::launch(*kernel_, grid, packed);
    }
  }

 private:
  std::shared_ptr<detail::LoadedKernel> kernel_;
};

/// Compiled kernels, from Device::build.
class Program {
 public:
  explicit Program(std::shared_ptr<detail::LoadedProgram> program) : program_(std::move(program)) {}

  /// `K` is a Kernel<...>. Throws DeviceError if there is no such kernel or it takes other parameters.
  /// Every list has `list_size` views; a launch with another number throws InputError.
  template <class K>
  [[nodiscard]] K kernel(const std::string& name, std::size_t list_size = 1) const {
    const std::size_t parameters = K::parameter_count - K::list_count + K::list_count * list_size;
    return K(detail::find_kernel(program_, name, parameters, list_size));
  }

  /// For equirun's own use: true only the first time that it is called for this build.
  [[nodiscard]] bool take_cold() const;

 private:
  std::shared_ptr<detail::LoadedProgram> program_;
};

}  // namespace equirun
#pragma GCC visibility pop
