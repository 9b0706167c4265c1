#include <equirun/read_corpus.hpp>
#include <equirun/topics.hpp>
#include <iostream>

#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

namespace {

struct Known {
  std::string_view corpus;
  TopicMethod method;
  std::uint32_t topics;
  std::string_view digest;
};

// After five sweeps. Each came from runs that matched the reference, on PoCL, NVIDIA OpenCL and CUDA.
constexpr Known known_digests[] = {
    {"kos", TopicMethod::lda_stream, 7, "71282f26f76c7857690cbc54d5f8833a"},
    {"kos", TopicMethod::lda_stream, 64, "a4819d75a8b52f01a1abc89760e4c0a4"},
    {"kos", TopicMethod::lda_stream, 300, "6f58dce609697b3d12ff50f1d979d0d0"},
    {"kos", TopicMethod::plsa_sparse, 7, "9444fc8c9d42db599cb26c8bb010cbde"},
    {"kos", TopicMethod::plsa_sparse, 64, "7e7a3a659288d76f75c3a0aa4b8db6b5"},
    {"kos", TopicMethod::plsa_sparse, 300, "73e8fb33885fff8f31e5e01d25f5e68b"},
    {"nips", TopicMethod::lda_stream, 7, "4fdc82caf63a0bcf82f0c134500f2f15"},
    {"nips", TopicMethod::lda_stream, 64, "f1ab939666174b1decc87949e8508151"},
    {"nips", TopicMethod::lda_stream, 300, "2931abc7c4259e83babd78bc76056b5a"},
    {"nips", TopicMethod::plsa_sparse, 7, "f9aa0af829f737bf902bf0a9190816c6"},
    {"nips", TopicMethod::plsa_sparse, 64, "22af2bb5a56d4b409cb3b8bec79177a1"},
    {"nips", TopicMethod::plsa_sparse, 300, "6b46d8683f98ee9887eb5f0ff32f0672"},
};

std::optional<Corpus> read_set(std::string_view name) {
  const auto path = test::data_file("topics/docword." + std::string(name) + ".txt.gz");
  return path ? std::optional(read_corpus(*path)) : std::nullopt;
}

}  // namespace

TEST_CASE("KOS and NIPS have one digest on every device, for any threads, resident or a shard at a time") {
  std::size_t runs = 0;
  for (const Known& known : known_digests) {
    const std::optional<Corpus> corpus = read_set(known.corpus);
    if (!corpus) return;
    INFO(known.corpus, ' ', workload_name(known.method), ' ', known.topics);
    TopicOptions options{.method = known.method, .topics = known.topics, .iterations = 5};
    std::optional<TopicFit> last;
    for (const unsigned threads : {1, 2}) {
      for (const std::uint32_t at_a_time : {0, 1}) {
        options.threads = threads;
        options.resident_shards = at_a_time;
        const auto check = [&](Device& device) {
          // A CPU takes minutes over the gpu shape, so short runs give it the smaller corpus, once.
          const bool slow = device.info().type == DeviceType::cpu && device.shape() == Shape::gpu;
          if (slow && !test::full_run() &&
              (known.corpus != "kos" || threads != 2 || at_a_time != known.topics % 2))
            return;
          last = fit_topics(device, *corpus, options);
          CHECK(last->model.training.digest == known.digest);
          CHECK(last->run.resident_shards == (at_a_time == 0 ? 16 : 1));
          ++runs;
        };
        test::on_every_device(check, {.threads = threads});
      }
    }
    CHECK(worst_relative_error(*last, fit_topics_reference(*corpus, options)) < 1e-4);
  }
  std::cout << runs << " runs were compared\n";
}

TEST_CASE("LDA reaches the expected held-out perplexity in 200 sweeps") {
  for (const auto& [name, most] : {std::pair("kos", 1380.0), std::pair("nips", 1320.0)}) {
    const std::optional<Corpus> corpus = read_set(name);
    if (!corpus) return;
    Device device("auto", {.cache_directory = ""});
    const double perplexity = *fit_topics(device, *corpus, {.topics = 64, .holdout = 0.1, .iterations = 200})
                                   .model.training.perplexity;
    std::cout << name << ": perplexity " << perplexity << '\n';
    CHECK(perplexity <= most);
    CHECK(perplexity > 0.9 * most);  // Far lower would mean that held-out tokens leaked into training.
  }
}
