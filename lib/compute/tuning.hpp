// The settings that `equirun tune` may change. None of them changes a bit of any result.
#pragma once

#include <algorithm>
#include <array>
#include <equirun/runtime/device.hpp>
#include <span>

namespace equirun {

/// The defaults of those families of GPU that differ from the usual one. NVIDIA's were timed. AMD's and Intel's come
/// from their compilers' reports: see benchmarks/registers.py.
struct FamilyDefaults {
  std::uint32_t nvidia = 0, amd = 0, intel = 0;
};

/// Each is declared in the tuning.hpp of the code that reads it.
struct TuningParameter {
  std::string_view name;                ///< As it is saved.
  Shape shape;                          ///< The shape of the kernels that it affects.
  std::array<std::uint32_t, 5> listed;  ///< The values to try: ascending, and then zeros.
  std::uint32_t usual = 0;              ///< The default, unless the code that reads it gives one.
  FamilyDefaults by_family{};

  [[nodiscard]] std::span<const std::uint32_t> values() const {
    return {listed.begin(), std::ranges::find(listed, 0U)};
  }

  /// The tuned value, or else the default. A value that is not listed came from another version, and is ignored.
  [[nodiscard]] std::size_t in(const TunedSettings& settings, std::size_t otherwise) const {
    const auto found = settings.find(name);
    return found != settings.end() && std::ranges::count(values(), found->second) != 0 ? found->second
                                                                                       : otherwise;
  }
  [[nodiscard]] std::size_t in(const TunedSettings& settings) const { return in(settings, usual); }
  [[nodiscard]] std::size_t in(const TunedSettings& settings, GpuFamily family) const {
    const std::array values{0U, by_family.nvidia, by_family.amd, by_family.intel};
    const std::uint32_t own = values.at(static_cast<std::size_t>(family));
    return in(settings, own != 0 ? own : usual);
  }
};

}  // namespace equirun
