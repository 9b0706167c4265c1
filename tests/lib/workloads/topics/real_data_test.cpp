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

// After four sweeps. Each came from runs that matched the reference, on PoCL, NVIDIA OpenCL and CUDA.
constexpr Known known_digests[] = {
    {"kos", TopicMethod::lda_stream, 7, "bf835e2c8bb82667ff86b5ab290ebb48"},
    {"kos", TopicMethod::lda_stream, 64, "34566dd9dc26d4ed91a453d41131c534"},
    {"kos", TopicMethod::lda_stream, 300, "c6696c20bafef9330c24f5050232be19"},
    {"kos", TopicMethod::plsa_sparse, 7, "c8a336aed44460c93154ede118154e2e"},
    {"kos", TopicMethod::plsa_sparse, 64, "d4f1875a62b0c01f11441b856f3e6cc4"},
    {"kos", TopicMethod::plsa_sparse, 300, "eab8074b8a8a832e1c1583746ce91b03"},
    {"nips", TopicMethod::lda_stream, 7, "c2689f9e18187367414fed775a1645a4"},
    {"nips", TopicMethod::lda_stream, 64, "fe31f4a38bb961360ac0bc3f5685b03f"},
    {"nips", TopicMethod::lda_stream, 300, "312f7044cdc04464258d60f4c5b2fe5e"},
    {"nips", TopicMethod::plsa_sparse, 7, "0cc969a3e12f626dbdf57c95f11ab6a0"},
    {"nips", TopicMethod::plsa_sparse, 64, "3d1ead8cbd6cd0a121d017c1fe4c67ef"},
    {"nips", TopicMethod::plsa_sparse, 300, "cb081b17578eb11aebbac20547b6dfd1"},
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
    TopicOptions options{.method = known.method, .topics = known.topics, .beta = 0.01, .iterations = 4};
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
