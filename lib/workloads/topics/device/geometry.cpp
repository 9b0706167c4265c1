#include "lib/workloads/topics/device/geometry.hpp"

#include <algorithm>
#include <bit>

#include "lib/workloads/topics/problem.hpp"
#include "lib/workloads/topics/tuning.hpp"

namespace equirun::topics {

Geometry::Geometry(const TopicOptions& options)
    : doubles(options.double_precision), active(options.active_sets.value_or(false)) {
  // A block is as many vectors as a work-item's registers hold.
  const std::size_t most = stores_shares(options.method) || doubles ? 3 : 5;
  const std::size_t vectors = divide_up(options.topics, 16);
  blocks = std::bit_ceil(divide_up(vectors, most));
  depth = divide_up(vectors, blocks);
}

Tuning choose_tuning(KernelTarget target, std::size_t max_group_size, const Geometry& geometry,
                     const TunedSettings& tuned) {
  const std::size_t least_group =
      std::max<std::size_t>(geometry.active ? 4 : geometry.slices(Shape::gpu), target.sub_groups.size);
  if (least_group > max_group_size) target.shape = Shape::cpu;
  if (target.shape == Shape::cpu) {
    // A chunk's rows should stay in the first-level cache.
    const std::size_t pairs = tunable::chunk_bytes.in(tuned) / geometry.row_bytes();
    return {.target = target,
            .chunk_vectors = std::clamp<std::size_t>(pairs / 16, 1, 4),
            .runs_per_core = tunable::runs_per_core.in(tuned)};
  }
  const bool long_blocks = geometry.depth > (geometry.doubles ? 1 : 2);
  const std::size_t group_size = std::min(tunable::group_size.in(tuned), std::bit_floor(max_group_size));
  return {.target = target,
          .group_size = std::max(least_group, group_size),
          .pairs_at_once = long_blocks ? tunable::pairs_at_once.in(tuned, target.family) : 4};
}

Schedule::Schedule(const Geometry& geometry, const Tuning& tuning, std::size_t compute_units)
    : in_order(tuning.cpu_shape()),
      tasks_per_group(in_order || geometry.active ? 1 : tuning.group_size / geometry.slices(Shape::gpu)),
      copies(in_order ? compute_units : 1) {}

Source Variant::source() const {
  const Geometry geometry(options);
  const bool collapsed = stores_shares(options.method);
  // Several steps keep three times as much of a pair in registers.
  const std::size_t pairs_at_once = steps > 1 ? divide_up(tuning.pairs_at_once, 2) : tuning.pairs_at_once;
  const char* path = geometry.active                             ? "topics/active.cl"
                     : collapsed                                 ? "topics/collapsed.cl"
                     : options.method == TopicMethod::plsa_dense ? "topics/dense.cl"
                                                                 : "topics/sparse.cl";
  return embedded_source(path, tuning.target,
                         {{"BLOCKS", geometry.blocks},
                          {"DEPTH", geometry.depth},
                          {"LANES_DOUBLE", geometry.doubles},
                          {"STEPS", steps},
                          {"ACTIVE_SETS", geometry.active},
                          {"LOCAL_TALLY", local_tally && !tuning.cpu_shape()},
                          {"VARIANCES", options.method == TopicMethod::lda_cvb},
                          {"ASYMMETRIC", asymmetric},
                          {"FROZEN", frozen},
                          {"LONG_DOCUMENTS", long_documents != 0},
                          {"PARTS", split.pointers},
                          {"PART_SHIFT", split.shift},
                          {"GROUP_SIZE", tuning.group_size},
                          {"PAIRS_AT_ONCE", collapsed ? 1 : pairs_at_once},
                          {"CHUNK_VECTORS", tuning.chunk_vectors},
                          {"RUN", tuning.dense_run()}});
}

}  // namespace equirun::topics
