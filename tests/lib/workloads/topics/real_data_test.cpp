#include <equirun/read_corpus.hpp>
#include <equirun/topics.hpp>
#include <iostream>

#include "tests/lib/workloads/topics/fits.hpp"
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
    {"kos", TopicMethod::lda_stream, 7, "2300887295198c0cab7879e2a70d8639"},
    {"kos", TopicMethod::lda_stream, 64, "ae3ea661c2cf47336338f27c0f96360d"},
    {"kos", TopicMethod::lda_stream, 300, "bdb0513a9a74eed50fb4fb629dd9f328"},
    {"kos", TopicMethod::plsa_sparse, 7, "310f74e038dd270102f56c4422a621bc"},
    {"kos", TopicMethod::plsa_sparse, 64, "d594a49bb23603d0c94db929c5b8119a"},
    {"kos", TopicMethod::plsa_sparse, 300, "0a27d89546bf8bba525313e1ac455213"},
    {"nips", TopicMethod::lda_stream, 7, "8d78eed3ef95a0835790889a193d7e5d"},
    {"nips", TopicMethod::lda_stream, 64, "316e72c64d66d64c634c9c12a78c7b9b"},
    {"nips", TopicMethod::lda_stream, 300, "6caf33f04ed539db899f5721c7a05d76"},
    {"nips", TopicMethod::plsa_sparse, 7, "4512749b4c39844a4e470f4009fa1bac"},
    {"nips", TopicMethod::plsa_sparse, 64, "38fd648939d4395af2f5f15d65928d1b"},
    {"nips", TopicMethod::plsa_sparse, 300, "385c74ed56cb23def88e6df892667437"},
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
    TopicOptions options{.method = known.method, .topics = known.topics, .beta = 0.01, .iterations = 5};
    std::optional<TopicFit> last;
    for (const unsigned threads : {1, 2}) {
      for (const std::uint32_t at_a_time : {0, 1}) {
        options.resident_shards = at_a_time;
        const auto check = [&](Device& device) {
          // A CPU takes minutes over the gpu shape, so short runs give it the smaller corpus with 64 topics, once.
          const bool brief = known.corpus == "kos" && known.topics == 64 && threads == 2 && at_a_time == 0;
          if (!brief && !test::full_run() && test::skips_slow_shape(device)) return;
          last = fit_topics(device, *corpus, options);
          CHECK(last->model.training.digest == known.digest);
          CHECK(last->run.resident_shards == (at_a_time == 0 ? 16 : 1));
          ++runs;
        };
        test::on_every_device(check, {.threads = threads});
      }
    }
    if (known.corpus != "kos" && !test::full_run()) continue;  // Its digest stands for a run that matched.
    CHECK(test::worst_relative_error(*last, fit_topics(TopicEngine::reference(), *corpus, options)) < 1e-4);
  }
  std::cout << runs << " runs were compared\n";
}

TEST_CASE("LDA reaches the expected held-out perplexity in 200 sweeps") {
  for (const auto& [name, method, most] :
       {std::tuple("kos", TopicMethod::lda_stream, 1380.0),
        std::tuple("nips", TopicMethod::lda_stream, 1320.0), std::tuple("kos", TopicMethod::lda_cvb0, 1360.0),
        std::tuple("nips", TopicMethod::lda_cvb0, 1300.0)}) {
    const std::optional<Corpus> corpus = read_set(name);
    if (!corpus) return;
    Device device("auto", {.cache_directory = ""});
    const double perplexity =
        *fit_topics(device, *corpus,
                    {.method = method, .topics = 64, .beta = 0.01, .holdout = 0.1, .iterations = 200})
             .model.training.perplexity;
    std::cout << name << ", " << method_name(method) << ": perplexity " << perplexity << '\n';
    CHECK(perplexity <= most);
    CHECK(perplexity > 0.9 * most);  // Far lower would mean that held-out tokens leaked into training.
  }
}

TEST_CASE("on KOS, cvb ends within 3% of its sequential reference") {
  const std::optional<Corpus> corpus = read_set("kos");
  if (!corpus) return;
  const TopicOptions options{.method = TopicMethod::lda_cvb,
                             .topics = 64,
                             .beta = 0.01,
                             .holdout = 0.1,
                             .iterations = test::full_run() ? 200 : 20};
  Device device("auto", {.cache_directory = ""});
  const double expected = *fit_topics(TopicEngine::reference(), *corpus, options).model.training.perplexity;
  CHECK(std::abs(*fit_topics(device, *corpus, options).model.training.perplexity / expected - 1) < 0.03);
}
