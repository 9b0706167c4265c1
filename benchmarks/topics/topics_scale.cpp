// Times whole LDA and PLSA sweeps on a corpus shaped like UCI's New York Times, and measures their memory.
// A run's time counts only if its digest equals that of the first run with the same shards.
#include <fmt/core.h>

#include <algorithm>
#include <equirun/read_corpus.hpp>
#include <fstream>
#include <map>

#include "benchmarks/program.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/training.hpp"
#include "lib/workloads/workload.hpp"

namespace {

using namespace equirun;

constexpr SyntheticShape nyt_shape{
    .documents = 300'000, .words = 102'660, .least_tokens = 60, .most_tokens = 572};
constexpr unsigned repeats = 5;

struct Settings {
  std::vector<std::string> devices;
  std::vector<TopicMethod> methods;
  std::uint32_t topics = 64;
  unsigned sweeps = 4;
  std::uint64_t host_memory = 0;
  std::optional<double> memory_share;
  bool shards = false;
  bool reference = false;
};

struct Setup {
  std::string name = "default";
  topics::EngineOverrides overrides;
  std::uint32_t resident_shards = 0;
  std::optional<double> memory_share;  ///< Of what the first run took beyond the word tables.
};

std::vector<Setup> setups(const Settings& settings) {
  std::vector<Setup> all(1);
  if (settings.shards) {
    all.push_back({"one shard in all", {.shards = 1}});
    all.push_back({"one shard at a time", {}, 1});
  }
  if (settings.memory_share)
    all.push_back({fmt::format("{} of the rest", *settings.memory_share), {}, 0, settings.memory_share});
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

/// Prints one row of the table, and returns the digest. `peak_bytes` takes the device's memory in the first run.
std::string measure(const Settings& settings, const Corpus& corpus, TopicOptions options,
                    const DeviceInfo& info, const Setup& setup, std::uint64_t& peak_bytes) {
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak of resident memory.
  DeviceOptions limited;
  if (setup.memory_share) {
    const std::uint64_t words = corpus.vocabulary_size * topics::Geometry(options).row_bytes() *
                                (options.method == TopicMethod::lda_cvb    ? 6
                                 : options.method == TopicMethod::lda_cvb0 ? 3
                                                                           : 4);
    limited.memory_limit =
        words + static_cast<std::uint64_t>(static_cast<double>(peak_bytes - words) * *setup.memory_share);
  }
  Device device(info, limited);

  Stopwatch stopwatch;
  std::vector<double> laps;  // The first ends with the first sweep.
  options.resident_shards = setup.resident_shards;
  options.iterations = 1 + repeats * settings.sweeps;
  Context context(device, {.host_memory = settings.host_memory});
  context.progress = [&](const Progress& progress) {
    if ((progress.done - 1) % settings.sweeps != 0) return;
    device.finish();
    laps.push_back(stopwatch.lap());
  };
  const topics::Problem problem(corpus, options, topics::Goal::fit, nullptr, context);
  const TopicFit fit = topics::train(*topics::make_engine(device, problem, setup.overrides));

  const DeviceUsage usage = device.usage();
  if (peak_bytes == 0) peak_bytes = usage.peak_memory_bytes;
  std::sort(laps.begin() + 1, laps.end());
  const auto sweep_ms = [&](std::size_t rank) { return 1e3 * laps[1 + rank] / settings.sweeps; };
  fmt::print(
      "| {} | {} | {} | {:.2f} | {:.2f} | {:.2f} ({:.2f} to {:.2f}) | {} of {} | {:.0f} | {:.0f} | {:.0f} | "
      "{:.8} |\n",
      method_name(options.method), info.id, setup.name, usage.build_seconds, laps[0] - usage.build_seconds,
      sweep_ms(repeats / 2), sweep_ms(0), sweep_ms(repeats - 1), fit.run.resident_shards, fit.run.shards,
      static_cast<double>(usage.peak_memory_bytes) / 0x1p20, status_mib("VmHWM:"),
      static_cast<double>(fit.run.disk_bytes) / 0x1p20, fit.model.training.digest);
  std::fflush(stdout);
  return fit.model.training.digest;
}

void check_against_reference(const Corpus& corpus, const TopicOptions& options, const DeviceInfo& info) {
  Device device(info);
  const topics::Problem problem(corpus, options);
  const auto reference = topics::make_reference(problem, topics::Division(problem, 0, 0).document_ends());
  const TopicFit found = fit_topics(device, corpus, options);
  const TopicFit expected = topics::train(*reference);
  const double error =
      std::max(workloads::worst_error(found.model.word_topic.values(), expected.model.word_topic.values()),
               workloads::worst_error(found.doc_topic.values(), expected.doc_topic.values()));
  fmt::print("One {} sweep on {} is within {:.1e} of the reference.\n", method_name(options.method), info.id,
             error);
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
      "| Method | Device | Setup | Compile s | To the first sweep's end, s | Sweep ms (range) | Resident "
      "shards "
      "| Device MiB | Process MiB | Disk MiB | Digest |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const TopicMethod method : settings.methods) {
    const TopicOptions options{.method = method, .topics = settings.topics, .iterations = 1};
    std::map<std::size_t, std::string> digest_by_shards;
    for (const DeviceInfo& info : devices) {
      std::uint64_t peak_bytes = 0;
      for (const Setup& setup : setups(settings)) {
        const std::string digest = measure(settings, corpus, options, info, setup, peak_bytes);
        if (digest_by_shards.emplace(setup.overrides.shards, digest).first->second != digest) {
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
  SyntheticShape shape = nyt_shape;
  std::string corpus_path;
  std::string save_path;
  const auto declare = [&](cli::Flags& /*flags*/, OptionBuilder& add) {
    add.texts("device", "DEVICE", settings.devices, "(default: every one)");
    add.add(
           "method", "NAME", "(default: sparse and stream)",
           [&](const std::string& name) {
             const auto* method = std::ranges::find(topic_methods, name, method_name);
             require(method != topic_methods.end(), "there is no method {}", name);
             settings.methods.push_back(*method);
           },
           [] { return ""; })
        .is_list = true;
    add.number("documents", shape.documents, "Of the synthetic corpus (default: 300000)");
    add.number("memory_share", settings.memory_share,
               "Also time with the word tables and this share of the other device memory");
    add.size("host_memory", settings.host_memory, "(default: the machine's)");
    add.text("corpus", "FILE", corpus_path, "A corpus to take instead of the synthetic one");
    add.number("topics", settings.topics, "(default: 64)");
    add.number("sweeps", settings.sweeps, "Sweeps in each of five timings (default: 4)");
    add.toggle("shards", settings.shards, "Also time one shard in all, and one shard at a time");
    add.toggle("reference", settings.reference, "Also check one sweep against the reference, which is slow");
    add.text("save", "FILE", save_path, "Write the corpus for topics_torch.py");
  };
  return benchmarks::run_program(argc, argv, "Times LDA and PLSA sweeps on every device.", declare, [&] {
    require(settings.sweeps > 0, "--sweeps must be at least 1");
    if (settings.methods.empty()) settings.methods = {TopicMethod::plsa_sparse, TopicMethod::lda_stream};
    const Corpus corpus = corpus_path.empty()
                              ? synthetic_corpus(shape)
                              : read_corpus(corpus_path, {}, {.host_memory = settings.host_memory});
    if (!save_path.empty()) save(corpus, save_path);
    run(settings, corpus);
  });
}
