#include "lib/compute/primitives/launcher.hpp"

#include <algorithm>

#include "lib/base/require.hpp"

namespace equirun {

Primitives::Primitives(Device& device) : Primitives(device, primitives::choose_tuning(device)) {}

Primitives::Primitives(Device& device, const primitives::Tuning& tuning)
    : launcher_(std::make_unique<primitives::Launcher>(device, tuning)) {}

Primitives::Primitives(Primitives&&) noexcept = default;
Primitives& Primitives::operator=(Primitives&&) noexcept = default;
Primitives::~Primitives() = default;

void Primitives::release_memory() {
  launcher_->scratch = {};
}

namespace primitives {

Split Launcher::split(std::size_t count, std::size_t tile, std::size_t most_groups) const {
  require(count <= Primitives::max_size, "an array of {} elements is too long; the limit is {}", count,
          Primitives::max_size);
  const std::size_t groups = std::clamp<std::size_t>(count / tuning.least_chunk, 1, most_groups);
  return {narrow<u32>(count),
          narrow<u32>(round_up(std::max<std::size_t>(divide_up(count, groups), 1), tile))};
}

Split Launcher::split(std::size_t count) const {
  return split(count, 4 * tuning.group_size, tuning.units * tuning.groups_per_unit);
}

void Launcher::copy(const Array& from, Bytes to) {
  launch<Bytes, Bytes>(each_file(tuning, {from.type.bytes}), "copy_elements", split(from.size()), from.bytes,
                       to);
}

void Launcher::warm_up(const std::function<void(Bytes)>& launch) {
  if (device.info().type != DeviceType::cpu) return;  // Only CPU drivers compile again at the first launch.
  constexpr std::size_t bytes = 256;
  Buffer<std::byte> zeros = device.allocate<std::byte>(bytes);
  device.warm_up([&] {
    device.zero(zeros.view());
    launch(zeros);
  });
}

void require_same_size(std::string_view primitive, std::size_t size, std::string_view of,
                       std::size_t other_size, std::string_view of_other) {
  require(size == other_size, "{}: {} {} for {} {}", primitive, size, of, other_size, of_other);
}

}  // namespace primitives

}  // namespace equirun
