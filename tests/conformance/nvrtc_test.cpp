#include <filesystem>
#include <set>

#include "kernels_cl/embedded.hpp"
#include "lib/compute/primitives/matrix/plan.hpp"
#include "lib/study/limits.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"
#include "lib/workloads/speech/bands/analyser.hpp"
#include "lib/workloads/speech/device/kernels.hpp"
#include "lib/workloads/speech/features/device_featurizer.hpp"
#include "lib/workloads/terms/device/programs.hpp"
#include "lib/workloads/topics/device/geometry.hpp"
#include "runtime/cuda/plugin_loader.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/skip.hpp"

using namespace equirun;

TEST_CASE("every kernel compiles with NVRTC") {
  const std::string path = cuda::plugin_path();
  if (!std::filesystem::exists(path)) return test::skip("the CUDA plugin was not built");
  const EquirunPlugin& plugin = cuda::load_plugin(path);
  std::set<std::string, std::less<>> compiled;
  const auto compile = [&](const Source& source, unsigned architecture, Math math) {
    CAPTURE(source.name);
    CHECK(cuda::compile(plugin, source.with_defines(), architecture, math).starts_with("\177ELF"));
    compiled.insert(source.name);
  };

  const KernelTarget target{.shuffle_width = 32, .has_atomic_64 = true};
  compile(embedded_source("study/probe.cl", target), 75, Math::exact);
  compile(bench::limits_source(target, 256, 6), 75, Math::exact);
  const auto compile_topics = [&](topics::Variant variant, unsigned architecture, Math math = Math::exact) {
    variant.tuning = topics::choose_tuning(target, 1024, topics::Geometry(variant.options));
    compile(variant.source(), architecture, math);
  };
  for (const std::uint32_t count : {7, 300, 4096}) compile_topics({{.topics = count}}, 80);
  compile_topics({.options = {.topics = 64}, .parting = {4, 10}, .asymmetric = true, .frozen = true}, 80);
  compile_topics({.options = {.method = TopicMethod::lda_cvb, .topics = 64}, .long_documents = 1}, 80);
  compile_topics({.options = {.method = TopicMethod::lda_cvb0, .topics = 4096}, .parting = {32, 10}}, 75,
                 Math::fast);
  compile_topics({{.method = TopicMethod::plsa_sparse, .topics = 7}}, 75, Math::fast);
  for (const TopicMethod method : {TopicMethod::plsa_sparse, TopicMethod::plsa_dense})
    compile_topics({{.method = method, .topics = 300, .double_precision = true}}, 75);

  KernelTarget ampere = target;
  ampere.has_warp_reduce = true;
  compile(artmap::artmap_source({.target = ampere, .group_size = 256}), 80, Math::exact);
  compile(artmap::artmap_source({.target = target, .group_size = 64}), 75, Math::fast);

  const matrix::Tuning tiles = matrix::choose_tuning(
      target, {.type = DeviceType::gpu, .max_group_size = 1024, .local_memory_bytes = 48 << 10});
  for (const std::size_t bytes : {sizeof(float), sizeof(double)}) {
    const matrix::Job job{
        .c = {.element_bytes = bytes}, .rows = 1, .columns = 1, .squash = matrix::Squash::softsign};
    compile(matrix::plan_for(job, tiles).source(target), 80, Math::exact);
  }

  compile(audio::resample_source(target, 64), 80, Math::exact);
  compile(audio::bands_source(target, 64, audio::Framing({48000})), 80, Math::exact);

  using namespace primitives;
  const Tuning tuning = choose_tuning(target, {.max_group_size = 1024, .local_memory_bytes = 48 << 10});
  constexpr ElementType wide{8, true, true};
  for (const KernelFile& file :
       {each_file(tuning, wide), histogram_file(tuning), top_k_file(tuning, wide),
        scan_file(tuning, {}, ScanKind::plain, Operation::min), scan_file(tuning, wide, ScanKind::segmented),
        scan_file(tuning, wide, ScanKind::compact), scan_file(tuning, {}, ScanKind::runs),
        sort_file(tuning, {tuning, {}, 4}), sort_file(tuning, {tuning, wide, 0}), terms::count_file(tuning),
        terms::pipeline_file(tuning), terms::rank_file(tuning, true, true), speech::features_file(tuning),
        speech::network_file(tuning), speech::spectral_file(tuning)}) {
    compile(file.source(target), 80, Math::exact);
  }

  for (const kernels::File& file : kernels::files()) {
    const bool included = file.text.find("#pragma once") != std::string_view::npos;
    if (!included && file.text.find("KERNEL") != std::string_view::npos)
      CHECK_MESSAGE(compiled.contains(file.path), file.path);
  }
  const std::string probe = embedded_source("study/probe.cl", target).with_defines();
  CHECK_CONTAINS(cuda::compile(plugin, probe, 999, Math::exact), ".entry probe");
  CHECK_FAILS(DeviceError, "too new for sm_10", cuda::compile(plugin, probe, 10, Math::exact));
  CHECK_FAILS(DeviceError, "nonsense", cuda::compile(plugin, "nonsense", 80, Math::exact));
}
