#include "runtime/core/backend.hpp"
#include "tests/lib/workloads/topics/fits.hpp"
#include "tests/support/files.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

/// The number at the end of a refusal.
std::uint64_t least_named(const std::function<void()>& attempt) {
  const std::string message = message_of<InputError>(attempt);
  return std::stoull(message.substr(message.rfind(' ')));
}

}  // namespace

TEST_CASE("too little device memory is refused, naming the least, and any more gives the same bits") {
  const Corpus corpus = synthetic_corpus({.documents = 2000, .words = 300, .most_tokens = 60, .topics = 3});
  on_every_device([&](Device& device) {
    for (const TopicMethod method : topic_methods) {
      CAPTURE(method_name(method));
      const TopicOptions options{.method = method, .topics = 17, .holdout = 0.1, .iterations = 2};
      std::uint64_t peak = 0;
      const auto fit_within = [&](std::uint64_t bytes) {
        DeviceOptions limited = device.options();
        limited.memory_limit = bytes;
        Device small(device.info(), limited);
        TopicFit fit = fit_with(small, corpus, options, {.blocks = topics::stores_shares(method) ? 2U : 1U});
        peak = small.usage().peak_memory_bytes;
        return fit;
      };
      const TopicFit resident = fit_within(0);
      const std::uint64_t all = peak;
      const std::uint64_t least = 1024 * least_named([&] { fit_within(1024); });
      CHECK_FAILS(InputError, "device_memory", fit_within(least - 1024));
      const std::uint64_t words = 300 * 32 * (method == cvb ? 24 : method == cvb0 ? 12 : 16) + 16 * 2300;
      CHECK(least <= words + (all - words) / 10);

      // One staging set; then three, with some shards that stay.
      for (const std::uint64_t bytes : {least, words + (least - words) * 7}) {
        const TopicFit fit = fit_within(bytes);
        CHECK(fit.run.resident_shards < fit.run.shards);
        CHECK((fit.run.resident_shards > 3) == (bytes != least));
        CHECK(first_difference(fit, resident).value_or("").empty());
      }
    }
  });
}

TEST_CASE("word tables that span several buffers give the same bits") {
  const Corpus corpus = synthetic_corpus({.documents = 1500, .words = 2500, .most_tokens = 12, .topics = 3});
  std::vector<TopicOptions> cases{{.method = lda}, {.method = cvb}, {.method = dense}};
  if (full_run()) cases.insert(cases.end(), {{.method = cvb0}, {.method = plsa, .double_precision = true}});
  on_every_device([&](Device& device) {
    const auto with_buffers_of = [&](std::uint64_t bytes) {
      DeviceInfo info = device.info();
      info.max_buffer_bytes = bytes;
      return Device(info, backend::open(info, device.options()), device.options());
    };
    for (TopicOptions options : cases) {
      CAPTURE(method_name(options.method));
      options.topics = 17;
      options.iterations = 2;
      options.seed_words = {{"5"}, {"2400"}};
      Device narrow = with_buffers_of(120'000);  // The sums take 640,000.
      CHECK(first_difference(fit_topics(narrow, corpus, options), fit_topics(device, corpus, options))
                .value_or("")
                .empty());
    }
    Device tiny = with_buffers_of(16'000);
    CHECK_FAILS(DeviceError, "more than 32 of the largest buffers", fit_topics(tiny, corpus, {.topics = 17}));
  });
}

TEST_CASE("what exceeds the host's memory waits on disk, and gives the same bits") {
  const TempDir folder;
  const Corpus corpus = synthetic_corpus({.documents = 30'000, .words = 300, .most_tokens = 40, .topics = 3});
  Corpus on_disk = corpus;
  on_disk.pairs.move_to_disk(folder.path());
  on_every_device([&](Device& device) {
    if (test::skips_slow_shape(device)) return;
    for (const TopicMethod method : {lda, cvb0}) {
      TopicOptions options{.method = method, .topics = 17, .holdout = 0.1, .iterations = 2};
      const TopicFit usual = fit_topics(device, corpus, options);
      CHECK(usual.run.disk_bytes == 0);

      Context context(device, {.scratch = folder.path()});
      options.resident_shards = 2;
      context.host_memory = method == lda ? 6 << 20 : 20 << 20;
      const TopicFit spilled = fit_topics(context, on_disk, options);
      CHECK(spilled.run.disk_bytes > context.host_memory);
      CHECK(first_difference(spilled, usual).value_or("").empty());
      CHECK(spilled.model.coherence == usual.model.coherence);

      context.scratch = folder.path("absent");
      CHECK_FAILS(InputError, "scratch", fit_topics(context, on_disk, options));
      context.host_memory = 1 << 20;
      CHECK_FAILS(InputError, "host_memory", fit_topics(context, on_disk, options));
    }
  });
}

TEST_CASE("a shard's rows fit in the least buffer that OpenCL promises, however uneven the documents are") {
  Corpus corpus{.vocabulary_size = 1000};
  for (std::uint32_t document = 0; document < 101'000; ++document) {
    for (std::uint32_t word = 0; word < (document < 1000 ? 1000 : 1); ++word)
      corpus.pairs.push_back({word, 1});
    corpus.offsets.push_back(corpus.pairs.size());
  }
  CHECK(topics::cut_shards(topics::Problem(corpus, {.topics = 1024, .active_sets = false})).size() == 16);
  const std::vector<topics::Shard> shards =
      topics::cut_shards(topics::Problem(corpus, {.topics = 4096, .active_sets = false}));
  CHECK(shards.size() == 32);
  for (const topics::Shard shard : shards)
    CHECK((shard.end - shard.first) * 4096 * sizeof(float) <= 128 << 20);
}

TEST_CASE("a document too long for cvb's sums is refused") {
  Corpus corpus{.vocabulary_size = (1 << 20) + 1};
  for (std::uint32_t word = 0; word < corpus.vocabulary_size; ++word) corpus.pairs.push_back({word, 1});
  corpus.offsets.push_back(corpus.pairs.size());
  CHECK_FAILS(InputError, "document 1 has 1048577 distinct words, and method cvb0 takes up to 1048576",
              topics::Problem(corpus, {.method = TopicMethod::lda_cvb0, .topics = 2}));
}
