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
    {"kos", TopicMethod::lda_stream, 7, "909095a8ae2955049a65638264756065"},
    {"kos", TopicMethod::lda_stream, 64, "0562753ad45cd4f4adbbd0b281a6840a"},
    {"kos", TopicMethod::lda_stream, 300, "0cd87f8e684aa13d601ad904ce38bbd9"},
    {"kos", TopicMethod::plsa_sparse, 7, "0777a0c93df8a08a9d0d8681bee466ca"},
    {"kos", TopicMethod::plsa_sparse, 64, "6552be82f6af86b9b73b4f99dea7f2e3"},
    {"kos", TopicMethod::plsa_sparse, 300, "dcefff91ce5a8c71e696cb15919401cc"},
    {"nips", TopicMethod::lda_stream, 7, "42b1901cc031e390e3a830a177e59c7d"},
    {"nips", TopicMethod::lda_stream, 64, "f488fdd3c2c468deaf01f09dd854f523"},
    {"nips", TopicMethod::lda_stream, 300, "d4201fa72a11a8a3ecdc7250e6b088f1"},
    {"nips", TopicMethod::plsa_sparse, 7, "ddb8937c7718ff607014a25c6f9f3225"},
    {"nips", TopicMethod::plsa_sparse, 64, "9adbd5b9c1363f57e0b00cee628ba486"},
    {"nips", TopicMethod::plsa_sparse, 300, "df47ecfcb119ef015af63ba1ac914704"},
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
