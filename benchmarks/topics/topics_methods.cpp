// Times the published topic methods: cvb at its paper's size and beside its reference, and dense PLSA beside sparse.
#include <fmt/core.h>

#include <algorithm>
#include <equirun/read_corpus.hpp>
#include <equirun/topics.hpp>

#include "benchmarks/program.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/workload.hpp"

namespace {

using namespace equirun;

struct Timed {
  TopicFit fit;
  double seconds;
};

Timed timed_fit(const Context& engine, const Corpus& corpus, const TopicOptions& options) {
  const Stopwatch stopwatch;
  TopicFit fit = fit_topics(engine, corpus, options);
  return {std::move(fit), stopwatch.seconds()};
}

/// The median of three runs with compiled kernels, which must agree.
Timed median_fit(Device& device, const Corpus& corpus, TopicOptions options) {
  const auto iterations = std::exchange(options.iterations, 1);
  fit_topics(device, corpus, options);
  options.iterations = iterations;
  std::array runs{timed_fit(device, corpus, options), timed_fit(device, corpus, options),
                  timed_fit(device, corpus, options)};
  if (first_difference(runs[0].fit, runs[1].fit) || first_difference(runs[0].fit, runs[2].fit))
    throw Error("the runs differ; no time counts");
  std::ranges::sort(runs, {}, [](const Timed& run) { return run.fit.run.sweep_seconds; });
  return std::move(runs[1]);
}

void at_the_papers_size(const std::vector<std::string>& devices) {
  const Corpus corpus = synthetic_corpus(
      {.documents = 57'000, .words = 40'355, .least_tokens = 10, .most_tokens = 215, .topics = 64});
  fmt::print("64 sweeps over {} documents, {} words and {} pairs, with 64 topics\n\n", corpus.documents(),
             corpus.vocabulary_size, corpus.pairs.size());
  fmt::print("| Method | Device | Blocks | Sweeps, s | The whole fit, s | Perplexity | Digest |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- |\n");
  for (const TopicMethod method : {TopicMethod::lda_cvb, TopicMethod::lda_cvb0}) {
    std::string digest;
    for (const std::string& name : devices) {
      Device device(name);
      const auto [fit, seconds] =
          median_fit(device, corpus, {.method = method, .topics = 64, .beta = 0.01, .iterations = 64});
      const TopicTraining& training = fit.model.training;
      if (!digest.empty() && digest != training.digest) throw Error("the digests differ; no time counts");
      digest = training.digest;
      fmt::print("| {} | {} | {} | {:.3f} | {:.3f} | {:.1f} | {:.8} |\n", method_name(method),
                 device.info().id, fit.run.blocks, fit.run.sweep_seconds, seconds,
                 training.training_perplexity, digest);
    }
  }
}

void beside_the_reference(const std::string& name, const Corpus& corpus) {
  fmt::print("200 sweeps with 64 topics, as whole fits. Held-out perplexity is in brackets.\n\n");
  fmt::print("| Method | Threads | Reference, s | Device, s | Speed-up |\n| --- | --- | --- | --- | --- |\n");
  for (const TopicMethod method : {TopicMethod::lda_cvb, TopicMethod::lda_cvb0}) {
    TopicOptions options{.method = method, .topics = 64, .beta = 0.01, .holdout = 0.1, .iterations = 200};
    const Timed reference = timed_fit(TopicEngine::reference(), corpus, options);
    const double expected = reference.fit.model.training.perplexity.value_or(0);
    for (const unsigned threads : {1, 0}) {
      Device device(name, {.threads = threads});
      const Timed ours = median_fit(device, corpus, options);
      const double found = ours.fit.model.training.perplexity.value_or(0);
      fmt::print("| {} | {} | {:.1f} ({:.0f}) | {:.2f} ({:.0f}) | {:.1f}x |\n", method_name(method),
                 threads == 1 ? "1" : "all", reference.seconds, expected, ours.seconds, found,
                 reference.seconds / ours.seconds);
      if (!(std::abs(found / expected - 1) <= 0.03))
        throw Error("that is over 3% from the reference; no time counts");
    }
  }
}

Corpus with_density(std::size_t side, float density) {
  Corpus corpus{.vocabulary_size = static_cast<std::uint32_t>(side)};
  for (std::size_t document = 0; document < side; ++document) {
    for (std::uint32_t word = 0; word < side; ++word) {
      const host::RandomBits bits = host::random_bits(0, document, word);
      if (host::random_unit(bits.word[0]) < density) corpus.pairs.push_back({word, 1 + bits.word[1] % 4});
    }
    corpus.offsets.push_back(corpus.pairs.size());
  }
  return corpus;
}

void by_density(const std::vector<std::string>& devices) {
  constexpr std::uint32_t sweeps = 10;
  fmt::print(
      "| Device | Documents and words | Density | Topics | Sparse, ms a sweep | Dense | They differ by |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- |\n");
  for (const std::string& name : devices) {
    Device device(name);
    const std::size_t side = device.info().type == DeviceType::cpu ? 2048 : 8192;
    for (const float density : {0.05F, 0.2F, 0.5F, 1.0F}) {
      const Corpus corpus = with_density(side, density);
      for (const std::uint32_t count : {64, 256}) {
        const TopicFit sparse =
            median_fit(device, corpus,
                       {.method = TopicMethod::plsa_sparse, .topics = count, .iterations = sweeps})
                .fit;
        const TopicFit dense =
            median_fit(device, corpus,
                       {.method = TopicMethod::plsa_dense, .topics = count, .iterations = sweeps})
                .fit;
        const double error = std::max(
            workloads::worst_error(dense.model.word_topic.values(), sparse.model.word_topic.values()),
            workloads::worst_error(dense.doc_topic.values(), sparse.doc_topic.values()));
        if (!(error <= 1e-4)) throw Error("the methods differ by more than rounding; no time counts");
        fmt::print("| {} | {} | {:.0f}% | {} | {:.2f} | {:.2f} | {:.0e} |\n", device.info().id, side,
                   100 * density, count, 1e3 * sparse.run.sweep_seconds / sweeps,
                   1e3 * dense.run.sweep_seconds / sweeps, error);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> devices;
  std::string corpus_path;
  bool paper = false;
  bool density = false;
  const auto declare = [&](cli::Flags& /*flags*/, OptionBuilder& add) {
    add.texts("device", "DEVICE", devices, "(default: auto)");
    add.toggle("paper", paper, "Time cvb and cvb0 at the size of Masada's corpus");
    add.text("reference", "CORPUS", corpus_path, "Time them beside the reference, on the first device");
    add.toggle("density", density, "Time dense and sparse PLSA as the counts grow denser");
  };
  return benchmarks::run_program(argc, argv, "Times cvb, cvb0 and dense PLSA.", declare, [&] {
    require(paper || density || !corpus_path.empty(), "choose a study: see --help");
    if (devices.empty()) devices.emplace_back("auto");
    if (paper) at_the_papers_size(devices);
    if (!corpus_path.empty()) beside_the_reference(devices.front(), read_corpus(corpus_path));
    if (density) by_density(devices);
  });
}
