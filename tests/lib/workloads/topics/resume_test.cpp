#include "lib/data/store/tensor_file.hpp"
#include "tests/lib/workloads/topics/fits.hpp"
#include "tests/support/files.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

struct Abandoned {};

/// That of the checkpoints in tests/stored.
Corpus stored_corpus() {
  return {.offsets = {0, 2, 2, 5}, .pairs = {{0, 9}, {1, 1}, {0, 2}, {1, 7}, {2, 4}}, .vocabulary_size = 3};
}

/// Odd sweeps end by a stop, and even ones by an exception from `progress`.
void abandon_at(std::uint32_t sweep, Device& device, const TopicOptions& options) {
  std::stop_source stop;
  Context context(device, {.stop = stop.get_token()});
  context.progress = [&](const Progress& progress) {
    if (progress.done != sweep) return;
    if (sweep % 2 == 0) throw Abandoned();
    stop.request_stop();
  };
  if (sweep % 2 == 0) {
    CHECK_THROWS_AS(fit_topics(context, small_corpus(), options), Abandoned);
  } else {
    CHECK_THROWS_AS(fit_topics(context, small_corpus(), options), Stopped);
  }
}

}  // namespace

TEST_CASE(
    "a run that is abandoned and resumed, on any device and with other memory, has the bits of an unbroken "
    "one") {
  Device first("cpu", {.cache_directory = ""});
  for (TopicOptions options :
       std::vector<TopicOptions>{{.method = lda, .learn_alpha = true, .learn_beta = true, .anneal = 9},
                                 {.method = lda, .learn_alpha = true, .active_sets = true},
                                 {.method = cvb, .learn_beta = true},
                                 {.method = cvb0},
                                 {.method = plsa, .double_precision = true},
                                 {.method = dense}}) {
    CAPTURE(method_name(options.method));
    options.topics = 17;
    options.holdout = 0.1;
    options.iterations = 22;
    const TopicFit unbroken = fit_topics(first, small_corpus(), options);
    on_every_device([&](Device& device) {
      const TempDir folder;
      TopicOptions broken = options;
      broken.checkpoint = folder.path("state");
      broken.resume = true;
      abandon_at(4, first, broken);
      abandon_at(7, first, broken);
      broken.resident_shards = 2;
      broken.iterations = 15;  // Where the priors are due to be learned.
      CHECK(fit_topics(device, small_corpus(), broken).run.resumed_after == 7);
      broken.resident_shards = 0;
      broken.iterations = 22;
      for (const std::uint32_t after : {15, 22}) {
        const TopicFit resumed = fit_topics(device, small_corpus(), broken);
        CHECK(resumed.run.resumed_after == after);
        CHECK(first_difference(resumed, unbroken).value_or("").empty());
        CHECK(resumed.model.alpha == unbroken.model.alpha);
      }
    });
  }
}

TEST_CASE("a resumed run converges on the sweep that an unbroken one does, whatever was scored") {
  const TempDir folder;
  Device device("cpu", {.cache_directory = ""});
  const TopicFit unbroken = fit_topics(device, small_corpus(), {.topics = 17});
  REQUIRE(unbroken.model.training.iterations > 30);
  TopicOptions options{
      .topics = 17, .iterations = 25, .record_curve = true, .checkpoint = folder.path("state")};
  fit_topics(device, small_corpus(), options);
  options.iterations.reset();
  options.resume = true;
  const TopicFit resumed = fit_topics(device, small_corpus(), options);
  CHECK(resumed.converged);
  CHECK(first_difference(resumed, unbroken).value_or("").empty());
  CHECK(resumed.curve.front().iteration == 1);
  CHECK(resumed.curve.back().training_perplexity == unbroken.model.training.training_perplexity);
}

TEST_CASE("a resume is refused, by name, for whatever changes the bits, and the checkpoint stays whole") {
  const TempDir folder;
  Device device("cpu", {.cache_directory = ""});
  const TopicOptions usual{.topics = 17, .iterations = 3, .checkpoint = folder.path("state"), .resume = true};
  fit_topics(device, small_corpus(), usual);
  const std::string stored = read_file(usual.checkpoint);

  const auto refused = [&](const std::string& name, const std::function<void(TopicOptions&)>& change) {
    TopicOptions options = usual;
    change(options);
    CHECK_FAILS(InputError, name, fit_topics(device, small_corpus(), options));
  };
  refused("its topics is 17, and this run's is 18", [](auto& o) { o.topics = 18; });
  refused("method", [](auto& o) { o.method = cvb0; });
  refused("method", [](auto& o) { o.method = plsa; });
  refused("alpha", [](auto& o) { o.alpha = 0.2; });
  refused("beta", [](auto& o) { o.learn_beta = true; });
  refused("seed is", [](auto& o) { o.seed = 1; });
  refused("momentum", [](auto& o) { o.momentum = 0.5; });
  refused("anneal", [](auto& o) { o.anneal = 2; });
  refused("active_sets", [](auto& o) { o.active_sets = true; });
  refused("holdout", [](auto& o) { o.holdout = 0.1; });
  refused("seed_words", [](auto& o) { o.seed_words = {{"5"}}; });
  refused("3 sweeps already", [](auto& o) { o.iterations = 2; });
  Corpus other = small_corpus();
  ++other.pairs[100].count;
  CHECK_FAILS(InputError, "its corpus", fit_topics(device, other, usual));
  Device fast("cpu", {.math = Math::fast, .cache_directory = ""});
  CHECK_FAILS(InputError, "math", fit_topics(fast, small_corpus(), usual));
  CHECK_FAILS(InputError, "reference", fit_topics(TopicEngine::reference(), small_corpus(), usual));
  CHECK((read_file(usual.checkpoint) == stored));

  std::string altered = stored;
  altered[altered.size() / 2] ^= 1;
  refused("checksum", [&](auto& o) { o.checkpoint = folder.write("altered", altered); });
  refused("cut short",
          [&](auto& o) { o.checkpoint = folder.write("cut", stored.substr(0, stored.size() / 2)); });
}

TEST_CASE("a setting that is not given comes from the checkpoint") {
  const TempDir folder;
  Device device("cpu", {.cache_directory = ""});
  TopicOptions first{.method = cvb0,
                     .topics = 17,
                     .alpha = 0.3,
                     .beta = 0.2,
                     .learn_beta = true,
                     .seed = 5,
                     .holdout = 0.1,
                     .iterations = 12};
  const TopicFit unbroken = fit_topics(device, small_corpus(), first);
  first.iterations = 3;
  first.checkpoint = folder.path("state");
  TopicOptions bare{.iterations = 12, .checkpoint = first.checkpoint, .resume = true};
  CHECK_FAILS(InputError, "topics is required", fit_topics(device, small_corpus(), bare));
  fit_topics(device, small_corpus(), first);
  CHECK(first_difference(fit_topics(device, small_corpus(), bare), unbroken).value_or("").empty());
  bare.given = {"seed"};
  CHECK_FAILS(InputError, "its seed is 5", fit_topics(device, small_corpus(), bare));
}

TEST_CASE("a resumed run ends where the broken one would have, unless told otherwise") {
  Device device("cpu", {.cache_directory = ""});
  const auto resumed = [&](TopicOptions first, TopicOptions then) {
    const TempDir folder;
    first.topics = 17;
    first.checkpoint = then.checkpoint = folder.path("state");
    then.resume = true;
    abandon_at(7, device, first);
    return fit_topics(device, small_corpus(), then);
  };
  const auto unbroken = [&](double gain) {
    return fit_topics(device, small_corpus(), {.topics = 17, .tolerance = gain}).model.training.iterations;
  };
  const TopicFit fixed = resumed({.iterations = 13}, {});
  CHECK((fixed.model.training.iterations == 13 && !fixed.cut_short));
  const TopicFit limited = resumed({.max_iterations = 12}, {});
  CHECK((limited.model.training.iterations == 12 && limited.cut_short));
  REQUIRE(unbroken(1e-6) > unbroken(TopicOptions{}.tolerance));
  CHECK(resumed({.tolerance = 1e-6}, {}).model.training.iterations == unbroken(1e-6));
  CHECK(resumed({.iterations = 13}, {.tolerance = 1e-6}).model.training.iterations == unbroken(1e-6));
}

TEST_CASE("stored checkpoints of many topics go on, each with the method that it had") {
  const TempDir folder;
  Device device("cpu", {.cache_directory = ""});
  for (const auto& [name, active] : {std::pair("v1_stream", false), std::pair("v2", true)}) {
    const std::string stored = EQUIRUN_STORED_DIR "/topic_checkpoint_" + std::string(name) + ".safetensors";
    const store::TensorFile file(stored, {"equirun topic checkpoint", 2, true});
    TopicOptions options{
        .iterations = 12, .checkpoint = folder.write("state", read_file(stored)), .resume = true};
    const TopicFit opened = fit_topics(device, stored_corpus(), options);
    CHECK(opened.model.word_topic == file.matrix("word_topic"));
    CHECK(opened.model.alpha == std::vector(330, active ? default_alpha(330) : 0.1));
    options.iterations = 14;
    const TopicFit further = fit_topics(device, stored_corpus(), options);
    CHECK(further.run.resumed_after == 12);
    CHECK((further.doc_topic.active_sets() != nullptr) == active);
  }
}

TEST_CASE("a checkpoint stored in format version 1 resumes") {
  const TempDir folder;
  const Corpus corpus = stored_corpus();
  const std::string stored = EQUIRUN_STORED_DIR "/topic_checkpoint_v1.safetensors";
  const store::TensorFile file(stored, {"equirun topic checkpoint", 1, true});
  TopicOptions options{.method = cvb0,
                       .topics = 17,
                       .beta = 0.01,
                       .iterations = 12,
                       .checkpoint = folder.write("state", read_file(stored)),
                       .resume = true};
  Device device("cpu", {.cache_directory = ""});
  // The words are summed anew from the stored shares.
  const TopicFit opened = fit_topics(device, corpus, options);
  CHECK(worst_relative_error(opened, {{.word_topic = file.matrix("word_topic")}, file.matrix("doc_topic")}) <
        tolerance);
  CHECK(opened.curve.front().iteration == 10);
  options.iterations = 14;
  CHECK(fit_topics(device, corpus, options).run.resumed_after == 12);
}
