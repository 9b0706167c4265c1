// The settings that `equirun tune` may change. None of them changes a bit of any result.
#pragma once

#include <algorithm>
#include <array>
#include <equirun/runtime/device.hpp>
#include <span>

namespace equirun {

struct Knob {
  std::string_view name;
  Shape shape;
  std::array<std::uint32_t, 5> listed;  ///< Ascending, and then zeros.
  std::uint32_t usual = 0;              ///< The default, where it does not depend on the device.

  [[nodiscard]] std::span<const std::uint32_t> values() const {
    return {listed.begin(), std::ranges::find(listed, 0U)};
  }

  /// The tuned value, or else the default. One that is not listed was saved by another version, and is passed over.
  [[nodiscard]] std::size_t in(const TunedSettings& settings, std::size_t otherwise) const {
    const auto found = settings.find(name);
    return found != settings.end() && std::ranges::count(values(), found->second) != 0 ? found->second
                                                                                       : otherwise;
  }
  [[nodiscard]] std::size_t in(const TunedSettings& settings) const { return in(settings, usual); }
};

namespace knobs {

constexpr Knob topic_bunch_bytes{"topics.bunch_bytes", Shape::cpu, {4096, 8192, 16384, 32768}, 8192};
constexpr Knob topic_runs{"topics.runs_per_core", Shape::cpu, {4, 8, 32, 128}, 32};
constexpr Knob topic_group{"topics.group_size", Shape::gpu, {32, 64, 128, 256, 512}, 128};
constexpr Knob topic_pairs{"topics.pairs_at_once", Shape::gpu, {1, 2, 4}};

constexpr Knob stretches{"primitives.stretches_per_core", Shape::cpu, {1, 2, 4, 16}, 4};
constexpr Knob primitive_group{"primitives.group_size", Shape::gpu, {64, 128, 256}, 256};
constexpr Knob primitive_groups{"primitives.groups_per_unit", Shape::gpu, {2, 4, 8, 16, 32}, 8};
constexpr Knob tally_group{"histogram.group_size", Shape::gpu, {256, 512, 1024}};
constexpr Knob tally_groups{"histogram.groups_per_unit", Shape::gpu, {1, 2, 4, 8}, 2};
constexpr Knob sort_bucket_kib{"sort.bucket_kib", Shape::cpu, {16, 32, 64, 128, 256}};
constexpr Knob sort_group{"sort.group_size", Shape::gpu, {128, 256, 320, 384, 512}};
constexpr Knob sort_item_bytes{"sort.bytes_per_item", Shape::gpu, {32, 64, 96, 128}};

constexpr Knob matrix_block_kib{"matrix.block_kib", Shape::cpu, {64, 128, 256, 512}, 512};
constexpr Knob matrix_strip_bytes{"matrix.strip_bytes", Shape::cpu, {512, 768, 1152, 1536, 2048}, 1152};
constexpr Knob matrix_tile_rows{"matrix.most_tile_rows", Shape::gpu, {32, 64, 96, 128}, 128};

constexpr Knob artmap_piece_mib{"artmap.piece_mib_per_core", Shape::cpu, {1, 2, 4, 8, 16}, 4};
constexpr Knob artmap_group{"artmap.group_size", Shape::gpu, {32, 64, 128, 256}};

constexpr Knob speech_slice_mib{"speech.slice_mib_per_core", Shape::cpu, {2, 4, 8, 16, 32}, 8};
constexpr Knob spectra_group{"speech.spectra_group_size", Shape::gpu, {32, 64, 128, 256}, 64};

}  // namespace knobs

}  // namespace equirun
