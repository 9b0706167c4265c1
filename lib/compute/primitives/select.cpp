// Binary search and top-k.
#include <algorithm>

#include "lib/base/require.hpp"
#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/launcher.hpp"

namespace equirun {

using namespace primitives;

namespace {

void invert_order(Launcher& launcher, const Array& from, Bytes to, Out<u32> indices) {
  launcher.launch<Bytes, Bytes, Out<u32>>(each_file(launcher.tuning, from.type), "invert_order",
                                          launcher.split(from.size()), from.bytes, to, indices);
}

}  // namespace

void Primitives::search_any(const Array& sorted, const Array& wanted, bool or_equal, Out<u32> places) {
  require_same_size(or_equal ? "upper_bound" : "lower_bound", places.size(), "outputs", wanted.size(),
                    "values");
  const u32 size = launcher_->split(sorted.size()).count;
  const u32 total = launcher_->split(wanted.size()).count;
  // Launches are limited by memory latency, which a CPU cannot hide behind other searches as a GPU does.
  const DeviceInfo& info = launcher_->device.info();
  const unsigned cost_bits = info.type == DeviceType::cpu ? 15 : 12;
  const std::size_t most =
      round_up((launcher_->tuning.units * unit_work(info, launcher_->tuning.target.shape) >> cost_bits) + 1,
               info.view_alignment_bytes);
  for (std::size_t first = 0; first < total; first += most) {
    const std::size_t count = std::min(most, total - first);
    launcher_->launch<Bytes, u32, Bytes, u32, Out<u32>>(
        each_file(launcher_->tuning, sorted.type), "binary_search", launcher_->split(count), sorted.bytes,
        size, wanted.bytes.slice(first * wanted.type.bytes, count * wanted.type.bytes), or_equal,
        places.slice(first, count));
  }
}

void Primitives::top_k_any(const Array& values, const Array& best, Out<u32> indices) {
  Launcher& launcher = *launcher_;
  const std::size_t wanted = best.size();
  require_same_size("top_k", indices.size(), "indices", wanted, "outputs");
  require(wanted <= values.size(), "top_k: {} outputs for {} values", wanted, values.size());
  if (wanted == 0) return;
  const auto candidates = [&](std::size_t count) {
    return std::pair(
        Array(launcher.scratch.best_values.get(launcher.device, count * values.type.bytes), values.type),
        launcher.scratch.best_indices.get<u32>(launcher.device, count));
  };

  if (wanted > top_capacity / 4) {
    const auto [inverted, places] = candidates(values.size());
    invert_order(launcher, values, inverted.bytes, places);
    const Array carried = places;
    sort_any(inverted, &carried, {});
    invert_order(launcher, {inverted.bytes.slice(0, best.bytes.size()), values.type}, best.bytes, {});
    return launcher.copy(places.slice(0, wanted), Array(indices).bytes);
  }

  const auto pick = [&](Split split, Bytes from, In<u32> from_indices, Bytes to, Out<u32> to_indices) {
    launcher.launch<Bytes, In<u32>, u32, Bytes, Out<u32>>(top_k_file(launcher.tuning, values.type), "top_k",
                                                          split, from, from_indices, narrow<u32>(wanted), to,
                                                          to_indices);
  };
  // More groups shorten the first launch and lengthen the second, which has only one.
  const std::size_t groups =
      std::clamp<std::size_t>(values.size() / (4 * top_capacity), 1, launcher.tuning.units);
  const Split split = launcher.split(values.size(), top_capacity / 2, groups);
  if (split.groups() == 1) return pick(split, values.bytes, {}, best.bytes, indices);
  const auto [kept, places] = candidates(split.groups() * wanted);
  pick(split, values.bytes, {}, kept.bytes, places);
  pick(launcher.split(kept.size(), top_capacity / 2, 1), kept.bytes, places, best.bytes, indices);
}

}  // namespace equirun
