// The settings that `equirun tune` may change. None of them changes a bit of any result.
#pragma once

#include <algorithm>
#include <array>
#include <equirun/runtime/device.hpp>
#include <span>

namespace equirun {

/// Each is declared in the tuning.hpp of the code that reads it.
struct TuningParameter {
  std::string_view name;                ///< As it is saved.
  Shape shape;                          ///< The shape of the kernels that it affects.
  std::array<std::uint32_t, 5> listed;  ///< The values to try: ascending, and then zeros.
  std::uint32_t usual = 0;              ///< The default, where it does not depend on the device.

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
};

}  // namespace equirun
