// Every workload on devices with small limits.
#include <equirun/artmap.hpp>
#include <equirun/primitives.hpp>
#include <numeric>

#include "lib/workloads/artmap/synthetic.hpp"
#include "runtime/core/backend.hpp"
#include "tests/conformance/faults.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/skip.hpp"

namespace equirun::test {

namespace {

/// The least that OpenCL promises.
DeviceInfo meagre(DeviceInfo info, std::size_t max_group_size) {
  info.type = DeviceType::gpu;
  info.compute_units = 3;
  info.max_group_size = max_group_size;
  info.local_memory_bytes = 16 << 10;
  info.max_buffer_bytes = 128 << 20;
  info.view_alignment_bytes = 4096;
  info.family = GpuFamily::other;
  info.compute_capability = 0;
  info.sub_groups = {};
  info.offered_sub_groups.clear();
  info.has_double = info.has_atomic_64 = false;
  return info;
}

}  // namespace

TEST_CASE("the faulty device enforces what it claims") {
  for (const Underlay& underlay : underlays()) {
    if (!underlay.info.platform.ends_with("(PoCL)")) {
      skip("the faulty device's own limits on " + underlay.info.id + ", which is not PoCL");
      continue;
    }
    Faults faults;
    Device device = underlay.device(meagre(underlay.info, 64), faults);
    const auto source = [](const std::string& body) {
      return "kernel void f(global long* x) {" + body + "}";
    };
    const auto find = [&](const std::string& body) {
      return device.build({"own.cl", source(body)}).kernel<Kernel<Out<std::int64_t>>>("f");
    };
    CHECK_FAILS(DeviceError, "build own.cl", find("*x = (double)*x / 3;"));
    CHECK_FAILS(DeviceError, "build own.cl", find("atom_add(x, 1);"));
    const std::string greedy =
        "local int all[5000]; all[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[1] = all[x[2]];";
    if (backend::open(underlay.info, {})->compile(source(greedy))->function("f")->local_memory_bytes() == 0) {
      skip(
          "this PoCL, like 5.0, does not count a kernel's local memory, so that limit is not enforced on it");
      continue;
    }
    CHECK_FAILS(DeviceError, "of local memory", find(greedy));
  }
}

TEST_CASE("small groups and memories, without doubles or 64-bit atomics, give the same bits") {
  for (const Underlay& underlay : underlays()) {
    for (const std::size_t group_size : {64, 1, 192}) {
      // Each size needs its own builds.
      if (group_size == 192 && !full_run()) continue;
      if (group_size == 1 && !underlay.info.has_cpu_shape) continue;
      DeviceInfo posing = meagre(underlay.info, group_size);
      if (group_size == 1 && !full_run()) posing.has_double = posing.has_atomic_64 = true;
      posing.launch_work = 1 << 18;  // So that long documents, posts and windows are cut too.
      for (const Case* each : fault_cases()) {
        INFO(underlay.info.id, ", groups of ", group_size, ", ", each->name);
        Faults faults{.eager_sides = true};
        CHECK(run_on(*each, underlay.device(posing, faults)) == plain_outcome(*each));
      }
    }
  }
}

TEST_CASE("launches shrink with the work that the device allows") {
  for (const Underlay& underlay : underlays()) {
    for (const char* name : {"lda", "cvb", "dense plsa", "artmap", "speech"}) {
      const Case* each = &fault_case(name);
      INFO(underlay.info.id, ", ", each->name);
      const auto most_flops = [&](std::uint64_t launch_work) {
        DeviceInfo posing = underlay.info;
        posing.compute_units = 1;
        posing.launch_work = launch_work;
        Faults faults;
        Device device = underlay.device(posing, faults, {.profile = true});
        CHECK(each->run(device) == plain_outcome(*each));
        std::uint64_t most = 0;
        for (const ProfileEntry& entry : device.take_profile()) most = std::max(most, entry.work.flops);
        return most;
      };
      CHECK(2 * most_flops(1 << 18) < most_flops(underlay.info.launch_work));
    }
  }
}

TEST_CASE("what is larger than a buffer is cut to fit, and only a true need is refused") {
  for (const Underlay& underlay : underlays()) {
    INFO(underlay.info.id);
    Faults faults;
    const auto with_buffers_of = [&](std::uint64_t bytes) {
      DeviceInfo posing = underlay.info;
      posing.max_buffer_bytes = bytes;
      return underlay.device(posing, faults);
    };

    const Examples table = artmap::synthetic_examples({.features = 40, .blobs = 12, .rows_per_blob = 400});
    const auto learnt = [&](Device device, const Examples& examples) {
      ArtmapEngine engine(device);
      ArtmapLearner learner(engine, ArtmapModel::blank(examples, {.members = 2}));
      const ArtmapTrace trace = learner.learn(examples);
      return std::tuple(learner.model().digest(), trace.categories, trace.predictions.confidences);
    };
    CHECK(learnt(with_buffers_of(table.features.values().size_bytes() / 3), table) ==
          learnt(underlay.device(underlay.info, faults), table));
    const Examples scattered = artmap::synthetic_examples({.features = 40, .blobs = 1000});
    CHECK_FAILS(DeviceError, "categories of 40 features need a buffer of",
                learnt(with_buffers_of(256 << 10), scattered));

    CHECK_FAILS(DeviceError, "the index's words need a buffer of",
                run_on(fault_case("terms"), with_buffers_of(8 << 10)));
    CHECK_FAILS(DeviceError, "this network needs a buffer of",
                run_on(fault_case("speech"), with_buffers_of(150 << 10)));
    CHECK_FAILS(DeviceError, "a shard with 100 topics needs a buffer of",
                run_on(fault_case("lda"), with_buffers_of(64 << 10)));
  }
}

TEST_CASE("searches are cut into launches at the device's alignment") {
  for (const Underlay& underlay : underlays()) {
    DeviceInfo posing = underlay.info;
    posing.launch_work = 1;
    Faults faults;
    Device device = underlay.device(posing, faults);
    std::vector<std::uint64_t> values(3 * posing.view_alignment_bytes + 5);
    std::iota(values.begin(), values.end(), 0);
    const Buffer<std::uint64_t> sorted = device.upload<std::uint64_t>(values);
    Buffer<std::uint32_t> places = device.allocate<std::uint32_t>(values.size());
    Primitives(device).lower_bound<std::uint64_t>(sorted, sorted, places);
    CHECK(std::ranges::equal(device.download(places.view()), values));
    CHECK(faults.count(Call::launch) >= 4);
  }
}

}  // namespace equirun::test
