// Times whole LDA and PLSA sweeps on a corpus shaped like UCI's New York Times, and measures their memory.
// A run's time counts only if its digest equals that of the first run with the same shards.
#include <fmt/core.h>

#include <algorithm>
#include <equirun/read_corpus.hpp>
#include <fstream>
#include <map>

#include "benchmarks/program.hpp"
#include "lib/store/output_file.hpp"
#include "lib/support/require.hpp"
#include "lib/support/stopwatch.hpp"
#include "lib/topics/engine.hpp"
#include "lib/topics/synthetic.hpp"

namespace {

using namespace equirun;

constexpr topics::SyntheticShape nyt_shape{
    .documents = 300'000, .words = 102'660, .least_tokens = 60, .most_tokens = 572};
constexpr unsigned repeats = 5;

struct Settings {
  std::vector<std::string> devices;
  std::vector<std::string> workloads{"plsa", "lda"};
  std::uint32_t topics = 64;
  unsigned sweeps = 4;
  bool shards = false;
  bool tunings = false;
  bool reference = false;
};

struct Variant {
  std::string name = "default";
  topics::EngineOverrides overrides;
  std::uint32_t resident_shards = 0;
};

std::vector<Variant> variants(const Settings& settings, const DeviceInfo& info) {
  std::vector<Variant> all(1);
  if (settings.shards) {
    all.push_back({"one shard in all", {.shards = 1}});
    all.push_back({"one shard at a time", {}, 1});
  }
  if (!settings.tunings) return all;
  const topics::Geometry geometry(settings.topics);
  const topics::Tuning usual =
      topics::default_tuning(kernel_target(Device(info)), info.max_group_size, geometry);
  for (const std::size_t factor : {1, 2, 4}) {
    topics::Tuning tuning = usual;
    tuning.pairs_at_once = tuning.bunch_vectors = factor;
    if (usual.target.shape == Shape::cpu) {
      all.push_back({fmt::format("bunches of {}", 16 * factor), {.tuning = tuning}});
      continue;
    }
    for (const std::size_t group_size : {64, 128, 256}) {
      tuning.group_size = group_size;
      if (group_size >= 4 * geometry.blocks)
        all.push_back({fmt::format("group {}, pairs {}", group_size, factor), {.tuning = tuning}});
    }
  }
  return all;
}

double status_mib(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  double kib = 0;
  while (status >> word && word != field) continue;
  status >> kib;
  return kib / 1024;
}

/// Prints one row of the table, and returns the fit.
TopicFit measure(const Settings& settings, const Corpus& corpus, TopicOptions options, const DeviceInfo& info,
                 const Variant& variant) {
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak of resident memory.
  options.resident_shards = variant.resident_shards;
  Device device(info);
  Stopwatch stopwatch;
  const topics::Problem problem(corpus, options);
  topics::Engine engine(device, problem, variant.overrides);
  const double prepare_seconds = stopwatch.lap() - device.usage().build_seconds;

  std::vector<double> sweep_ms;
  for (unsigned repeat = 0; repeat < repeats; ++repeat) {
    for (unsigned sweep = 0; sweep < settings.sweeps; ++sweep) engine.sweep();
    engine.finish();
    sweep_ms.push_back(1e3 * stopwatch.lap() / settings.sweeps);
  }
  std::sort(sweep_ms.begin(), sweep_ms.end());
  TopicFit fit = topics::train(problem, engine);
  fmt::print("| {} | {} | {} | {:.2f} | {:.2f} | {:.2f} ({:.2f} to {:.2f}) | {:.0f} | {:.0f} | {:.8} |\n",
             workload_name(options.method), info.id, variant.name, device.usage().build_seconds,
             prepare_seconds, sweep_ms[repeats / 2], sweep_ms.front(), sweep_ms.back(),
             static_cast<double>(device.usage().peak_memory_bytes) / 0x1p20, status_mib("VmHWM:"),
             fit.model.training.digest);
  std::fflush(stdout);
  return fit;
}

void check_against_reference(const Corpus& corpus, const TopicOptions& options, const DeviceInfo& info) {
  Device device(info);
  const double error =
      worst_relative_error(fit_topics(device, corpus, options), fit_topics_reference(corpus, options));
  fmt::print("One {} sweep on {} is within {:.1e} of the reference.\n", workload_name(options.method),
             info.id, error);
  if (!(error <= 1e-4)) throw Error("that is too far; no time counts");
}

void run(const Settings& settings, const Corpus& corpus) {
  std::vector<DeviceInfo> devices = list_devices().devices;
  if (!settings.devices.empty()) devices.clear();
  for (const std::string& selector : settings.devices) devices.push_back(find_device(selector));
  if (devices.empty()) throw Error("no device; see 'equirun devices'");
  for (const DeviceInfo& info : devices)
    fmt::print("{}: {}, {} {}\n", info.id, info.name, info.platform, info.driver);

  const std::size_t rows = corpus.documents() + corpus.vocabulary_size;
  fmt::print(
      "{} documents, {} words, {} pairs, {} topics; 24 bytes a pair plus 32 (D + W) K is {:.0f} MiB\n\n",
      corpus.documents(), corpus.vocabulary_size, corpus.pairs.size(), settings.topics,
      static_cast<double>(24 * corpus.pairs.size() + 32 * rows * settings.topics) / 0x1p20);
  fmt::print(
      "| Model | Device | Variant | Compile s | Prepare s | Sweep ms (range) | Device MiB | Process MiB | "
      "Digest |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const std::string& workload : settings.workloads) {
    const TopicOptions options{
        .method = workload == "lda" ? TopicMethod::lda_stream : TopicMethod::plsa_sparse,
        .topics = settings.topics,
        .iterations = 1};
    std::map<std::size_t, std::string> digest_by_shards;
    for (const DeviceInfo& info : devices) {
      for (const Variant& variant : variants(settings, info)) {
        const std::string digest = measure(settings, corpus, options, info, variant).model.training.digest;
        if (digest_by_shards.emplace(variant.overrides.shards, digest).first->second != digest) {
          throw Error("the digests differ; no time counts");
        }
      }
    }
    if (settings.reference) check_against_reference(corpus, options, devices.back());
  }
}

/// For topics_torch.py: documents and words, then the offsets, as 64-bit numbers; then the pairs.
void save(const Corpus& corpus, const std::string& path) {
  const std::vector<std::uint64_t> sizes{corpus.documents(), corpus.vocabulary_size};
  store::OutputFile file(path);
  file.write(std::as_bytes(std::span(sizes)));
  file.write(std::as_bytes(std::span(corpus.offsets)));
  file.write(std::as_bytes(std::span(corpus.pairs)));
  file.commit();
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  std::string corpus_path;
  std::string save_path;
  const auto declare = [&](cli::Flags flags) {
    flags.repeated("--device", "DEVICE", "Default: every one",
                   [&](const std::string& name) { settings.devices.push_back(name); });
    flags.choice("--workload", {"lda", "plsa"}, "Default: both",
                 [&](const std::string& name) { settings.workloads = {name}; });
    flags.text("--corpus", "FILE", "A corpus to take instead of the synthetic one", corpus_path);
    flags.number("--topics", "Default: 64", settings.topics);
    flags.number("--sweeps", "Sweeps in each of five timings (default: 4)", settings.sweeps);
    flags.toggle("--shards", "Also time one shard in all, and one shard at a time", settings.shards);
    flags.toggle("--tunings", "Also time other tunings", settings.tunings);
    flags.toggle("--reference", "Also check one sweep against the reference, which is slow",
                 settings.reference);
    flags.text("--save", "FILE", "Write the corpus for topics_torch.py", save_path);
  };
  return benchmarks::run_program(argc, argv, "Times LDA and PLSA sweeps on every device.", declare, [&] {
    require(settings.sweeps > 0, "--sweeps must be at least 1");
    const Corpus corpus =
        corpus_path.empty() ? topics::synthetic_corpus(nyt_shape) : read_corpus(corpus_path);
    if (!save_path.empty()) save(corpus, save_path);
    run(settings, corpus);
  });
}
