#pragma once

#include <any>
#include <array>
#include <map>

#include "lib/base/arithmetic.hpp"
#include "lib/compute/primitives/programs.hpp"

namespace equirun::primitives {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Bytes = View<std::byte>;

/// An array of `count` elements, divided into a contiguous chunk for each group.
struct Split {
  u32 count = 0;
  u32 chunk = 1;

  /// An empty array still gets one group.
  [[nodiscard]] std::size_t groups() const { return count == 0 ? 1 : divide_up(count, chunk); }
};

/// Device memory that grows as needed, and keeps no contents when it does.
class Scratch {
 public:
  template <class T = std::byte>
  View<T> get(Device& device, std::size_t count) {
    if (memory_.size() < count * sizeof(T)) {
      memory_ = {};
      memory_ = device.allocate<std::byte>(count * sizeof(T));
    }
    return View<T>(memory_.slice(0, count * sizeof(T)).region());
  }

 private:
  Buffer<std::byte> memory_;
};

/// Builds kernels at first use, and launches them over chunks; see chunk.cl.
class Launcher {
 public:
  Launcher(Device& on, const Tuning& settings) : device(on), tuning(settings) {}

  /// At most `most_groups` chunks, each a multiple of `tile`. Throws InputError if `count` is too large.
  [[nodiscard]] Split split(std::size_t count, std::size_t tile, std::size_t most_groups) const;
  /// As many chunks as fill the device.
  [[nodiscard]] Split split(std::size_t count) const;

  /// A first launch may warm the kernel up with zeros for all numbers and small zeroed arrays, which must be safe.
  template <class... Parameters>
  Event launch(const KernelFile& file, const char* name, std::size_t groups,
               const std::type_identity_t<Parameters>&... arguments) {
    using Typed = Kernel<Parameters...>;
    std::any& known = kernels_[{name, file.defines}];
    if (!known.has_value()) {
      const auto kernel = device.build(file.source(tuning.target)).template kernel<Typed>(name);
      warm_up([&](Bytes zeros) { kernel.launch({{1}, {file.group_size}}, idle<Parameters>(zeros)...); });
      known = kernel;
    }
    return std::any_cast<const Typed&>(known).launch({{groups}, {file.group_size}}, arguments...);
  }

  /// The same for a kernel whose first parameters are `count` and `chunk`. `Parameters` are the others.
  template <class... Parameters>
  Event launch(const KernelFile& file, const char* name, Split split,
               const std::type_identity_t<Parameters>&... arguments) {
    return launch<u32, u32, Parameters...>(file, name, split.groups(), split.count, split.chunk,
                                           arguments...);
  }

  void copy(const Array& from, Bytes to);

  Device& device;
  const Tuning tuning;

  /// A primitive may call those on earlier lines, since they do not share its buffers.
  struct {
    Scratch totals, found, places;              // Scans
    Scratch counts, bounds, keys, values;       // Sorts
    Scratch tables, best_values, best_indices;  // Histogram and top-k
  } scratch;

 private:
  template <class T>
  static T idle(Bytes zeros) {
    if constexpr (std::is_constructible_v<T, detail::Region>) {
      return T(zeros.region());
    } else {
      return T{};
    }
  }

  void warm_up(const std::function<void(Bytes)>& launch);

  std::map<std::pair<std::string, Defines>, std::any> kernels_;
};

/// Throws InputError, naming the primitive, unless the two sizes agree.
void require_same_size(std::string_view primitive, std::size_t size, std::string_view of,
                       std::size_t other_size, std::string_view of_other);

/// How many private copies of a histogram are worth clearing and merging to count `values`, within `spare_bytes`.
std::size_t histogram_copies(const Launcher& launcher, std::size_t values, std::size_t bins,
                             std::uint64_t spare_bytes);

/// The most groups that may count into `copies` tables.
std::size_t histogram_groups(const Launcher& launcher, std::size_t values, std::size_t copies);

/// Adds up the copies in `tables`. `sums` may be the first of them.
void histogram_merge(Launcher& launcher, In<u32> tables, Out<u32> sums);

}  // namespace equirun::primitives
