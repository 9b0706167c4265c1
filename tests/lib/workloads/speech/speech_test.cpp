#include <deque>

#include "lib/workloads/speech/sampler.hpp"
#include "lib/workloads/speech/search.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

using namespace equirun;
using namespace equirun::speech;

namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a throw only fails the test.
const SpeechOptions small_fit{.architecture = {.layers = "h24w5,mean2"}, .batches = 5, .batch_seconds = 100};

/// Runs `body` once, for what does not depend on the device.
void on_one_device(const std::function<void(SpeechEngine&)>& body) {
  Device device;
  SpeechEngine engine({device, {.host_memory = 1}});  // The sound waits on disk.
  body(engine);
}

SpeechModel untrained_model(std::vector<std::string> words) {
  const Architecture architecture{"h9w3,l2norm2", Activation::sigmoid, 2, "mean"};
  const Topology topology(architecture, words.size());
  const std::size_t count = words.size();
  return {std::move(words),
          {8000},
          architecture,
          split_weights(topology, starting_weights(topology, 0, 0)),
          std::vector<u32>(count, 20),
          std::vector<u32>(count, 50)};
}

}  // namespace

TEST_CASE("a model learns, predicts and finds words, with the same bits everywhere") {
  const SyntheticRecording training(30, 1);
  const SyntheticRecording test(15, 2);
  const std::vector<LabelledSpan>& truth = test.recording().spans;
  test::on_every_device([&](Device& device) {
    SpeechEngine engine(device);
    const SpeechFit fit = fit_speech(engine, training.audio(), small_fit);
    CHECK(fit.model.features.rate == 8000);
    CHECK(fit.steps.back().last_loss < fit.steps.front().first_loss / 2);
    CHECK(fit.model.digest() == "831012a4936946aa210063f48b6aefb9");
    CHECK(score_speech(fit.model, test.audio(), predict_speech(engine, fit.model, test.audio())).accuracy() ==
          1);

    const Detections detections = detect_words(engine, fit.model, test.recording().path);
    REQUIRE(detections.found.size() == truth.size());
    for (std::size_t index = 0; index < truth.size(); ++index) {
      CHECK(detections.found[index].word == truth[index].word);
      CHECK(std::abs(detections.found[index].start - truth[index].start) < 0.1);
      CHECK(std::abs(detections.found[index].end - truth[index].end) < 0.1);
    }
    const Detection& best = *std::ranges::max_element(detections.found, {}, &Detection::score);
    CHECK(detect_words(engine, fit.model, test.recording().path, {best.score}).found == std::vector{best});
    CHECK(detections.seconds == doctest::Approx(test.recording().seconds));
    CHECK(detections.digest() == "508803c3deb5fdc518551094b998ed25");
  });
}

TEST_CASE("the pauses around a clip's word do not count") {
  std::deque<SyntheticRecording> clips;
  AudioSet audio;
  for (u32 seed = 0; seed < 4; ++seed) {
    audio.words = {"fall"};
    Recording& clip = audio.recordings.emplace_back(clips.emplace_back(1, seed).recording());
    clip.spans = {{0, clip.seconds, 0}};
    clip.whole = true;
  }
  on_one_device([&](SpeechEngine& engine) {
    const BandStore store(engine, audio, {8000});
    for (u32 clip = 0; clip < clips.size(); ++clip) {
      const Range word = store.frames_of(clip, clips[clip].recording().spans[0]);
      const Range found = store.without_pauses(clip, 8);
      CHECK(word.first - found.first <= 5);
      CHECK(found.end - word.end <= 5);
      CHECK(store.without_pauses(clip, 50).size() == store.frames(clip));
    }
    const SpeechModel model = fit_speech(engine, SyntheticRecording(12, 9).audio(), small_fit).model;
    const float trimmed = predict_speech(engine, model, audio).row(0)[0];
    audio.recordings[0].whole = false;
    CHECK(trimmed > 0.5);
    CHECK(predict_speech(engine, model, audio).row(0)[0] < 0.5);
  });
}

TEST_CASE("neither the pieces of a scan nor the other spans change a result") {
  const SyntheticRecording synthetic(20, 3);
  SpeechModel model = untrained_model(synthetic.audio().words);
  on_one_device([&](SpeechEngine& engine) {
    for (const char* pooling : {"mean", "l2"}) {
      model.architecture.pooling = pooling;
      const Detections whole = detect_words(engine, model, synthetic.recording().path, {.threshold = 0});
      REQUIRE(whole.found.size() > 20);
      CHECK(detect_in_pieces(engine, model, synthetic.recording(), {.threshold = 0}, 101).found ==
            whole.found);
    }
    const Matrix all = predict_speech(engine, model, synthetic.audio());
    AudioSet few = synthetic.audio();
    few.recordings[0].spans = {synthetic.recording().spans[17], synthetic.recording().spans[8],
                               synthetic.recording().spans[9]};
    const Matrix some = predict_speech(engine, model, few);
    CHECK(std::ranges::equal(some.row(0), all.row(17)));
    CHECK(std::ranges::equal(some.row(1), all.row(8)));
    CHECK(std::ranges::equal(some.row(2), all.row(9)));
  });
}

TEST_CASE("a fit that was stopped resumes to the same bits, and only with the same sound and options") {
  const test::TempDir folder;
  const SyntheticRecording first(9, 1);
  const SyntheticRecording second(6, 2);
  const AudioSet audio{first.audio().words, {first.recording(), second.recording()}};
  SpeechOptions options = small_fit;
  options.iterations = 3;
  options.validation = 0.5;
  on_one_device([&](SpeechEngine& engine) {
    const SpeechFit whole = fit_speech(engine, audio, options);
    REQUIRE(whole.validation.recordings.size() == 1);
    CHECK(std::ranges::min(whole.steps, {}, &SpeechStep::validation_loss).batch == whole.kept_batch);

    options.checkpoint = folder.path("checkpoint");
    options.resume = true;
    // Ends a fit at that iteration, and gives its warning.
    const auto cut_short = [&](u64 iterations, bool by_throwing) {
      std::stop_source stop;
      std::string warning;
      Context context = engine.context();
      context.stop = stop.get_token();
      context.warn = [&](const std::string& line) { warning = line; };
      context.progress = [&](const Progress& progress) {
        CHECK(!stop.stop_requested());
        if (progress.unit != "iteration" || progress.done < iterations) return;
        CHECK(progress.total == 15);
        if (by_throwing) throw SystemError("thrown");
        stop.request_stop();
      };
      SpeechEngine stopping(context);
      CHECK_FAILS(Error, by_throwing ? "thrown" : "was stopped", fit_speech(stopping, audio, options));
      return warning;
    };
    CHECK(cut_short(1, false) == "no batch was finished, so nothing was saved in " + options.checkpoint);
    CHECK(cut_short(4, true) == "saved 1 batch in " + options.checkpoint + "; resume goes on from there");
    CHECK(cut_short(7, false) == "saved 2 batches in " + options.checkpoint + "; resume goes on from there");
    CHECK(load_speech_model(options.checkpoint).words == audio.words);
    const SpeechFit resumed = fit_speech(engine, audio, options);
    CHECK(resumed.resumed_after == 2);
    CHECK(resumed.model.digest() == whole.model.digest());
    CHECK(resumed.steps[1].validation_loss == whole.steps[1].validation_loss);

    AudioSet relabelled = audio;
    relabelled.recordings[0].spans[4].end += 0.05;
    CHECK_FAILS(InputError, "other recordings or labels", fit_speech(engine, relabelled, options));
    options.seed = 7;
    CHECK_FAILS(InputError, "made with seed 0, not 7", fit_speech(engine, audio, options));
    save_speech_model(whole.model, options.checkpoint);
    CHECK_FAILS(InputError, "not a checkpoint", fit_speech(engine, audio, options));
  });
}

TEST_CASE("predicting and scanning report the sound that they have read, and stop when asked") {
  const SyntheticRecording synthetic(20, 3);
  const SpeechModel model = untrained_model(synthetic.audio().words);
  std::stop_source stop;
  std::vector<Progress> seen;
  const auto keep = [&](const Progress& progress) { seen.push_back(progress); };
  SpeechEngine engine(Context::reference({.progress = keep, .stop = stop.get_token()}));
  predict_speech(engine, model, synthetic.audio());
  REQUIRE(!seen.empty());
  CHECK(seen.back().unit == "second");
  CHECK(seen.back().total == static_cast<u64>(synthetic.recording().seconds));
  CHECK(seen.back().done >= seen.back().total);
  stop.request_stop();
  CHECK_THROWS_AS(predict_speech(engine, model, synthetic.audio()), Stopped);
  CHECK_THROWS_AS(detect_words(engine, model, synthetic.recording()), Stopped);
  CHECK_THROWS_AS(fit_speech(engine, synthetic.audio()), Stopped);
}

TEST_CASE("the first difference between two results is named") {
  const SyntheticRecording synthetic(2, 3);
  const SpeechModel model = untrained_model({"no", "yes"});
  SpeechModel other = model;
  CHECK(!first_difference(model, other));
  other.weights[1].row(2)[1] = 8;
  CHECK(first_difference(model, other).value_or("").starts_with("weight 2 of unit 1 in layer 1: "));
  SpeechEngine engine(Context::reference());
  const SpeechPredictions found(engine, model, synthetic.audio());
  CHECK(!first_difference(found, found));
  CHECK(first_difference(found, {engine, other, synthetic.audio()})
            .value_or("")
            .starts_with("the probability of \"yes\""));
  CHECK_FAILS(InputError, "labelled with the model's words", speech_report(found));
  CHECK(first_difference(Detections{{{1, 2, 3, 0.5}}}, {}, model) ==
        "detection 1: \"yes\" from 2 to 3 s, scoring 0.5 against none");
}

TEST_CASE("a pass over a long recording has each frame and each word once, even where labels touch") {
  const SyntheticRecording synthetic(60, 4);
  AudioSet audio = synthetic.audio();
  std::vector<LabelledSpan>& spans = audio.recordings[0].spans;
  for (std::size_t index = 20; index < 50; ++index) spans[index].end = spans[index + 1].start;
  on_one_device([&](SpeechEngine& engine) {
    const BandStore store(engine, audio, {8000});
    const std::vector<u32> recordings{0};
    const Batch batch = BatchSampler(store, audio, recordings, {.augment = false}).batch(3);
    CHECK(batch.frames.rows() == store.frames(0));
    CHECK(batch.starts.size() > 6);
    CHECK(batch.spans.size() == spans.size());
    for (const Span& span : batch.spans) {
      CHECK(span.end - span.first >= 30);
      CHECK(span.end <= batch.starts[batch.recording_of(span.first) + 1]);
    }
  });
}

TEST_CASE("more sound makes more batches, and neither larger ones nor more validations") {
  const SyntheticRecording synthetic(100, 5);
  on_one_device([&](SpeechEngine& engine) {
    const BandStore store(engine, synthetic.audio(), {8000});
    const auto copies = [&](double hours) {
      return std::vector<u32>(static_cast<std::size_t>(hours * 3600 / synthetic.recording().seconds));
    };
    for (const double hours : {5, 50}) {
      const BatchSampler sampler(store, synthetic.audio(), copies(hours), {});
      CHECK(sampler.batch(7).frames.rows() == doctest::Approx(75000).epsilon(0.05));
      CHECK(sampler.batches() == doctest::Approx(2 * hours * 3600 / 750).epsilon(0.05));
      CHECK(sampler.batches() / sampler.validation_interval() < 60);
    }
    CHECK(BatchSampler(store, synthetic.audio(), copies(5), {.batch_seconds = 2000}).batch(0).frames.rows() ==
          doctest::Approx(200000).epsilon(0.05));

    const SpeechOptions options{.architecture = small_fit.architecture,
                                .batches = 5,
                                .iterations = 1,
                                .batch_seconds = 1,
                                .validation = 0.2};
    const SpeechFit fit =
        fit_speech(engine, {synthetic.audio().words, std::vector(5, synthetic.recording())}, options);
    std::vector<u32> validated;
    for (const SpeechStep& step : fit.steps) {
      if (step.validation_loss) validated.push_back(step.batch);
    }
    CHECK(validated == std::vector<u32>{2, 4, 5});
    CHECK(fit.steps[fit.kept_batch - 1].validation_loss.has_value());
  });
}

TEST_CASE("a fit that ended between validations goes on as if it had not") {
  const SyntheticRecording synthetic(100, 5);
  const AudioSet audio{synthetic.audio().words, std::vector(5, synthetic.recording())};
  const test::TempDir folder;
  on_one_device([&](SpeechEngine& engine) {
    const auto fit = [&](u32 batches, const std::string& checkpoint) {
      SpeechOptions options{.architecture = small_fit.architecture,
                            .batches = batches,
                            .iterations = 1,
                            .batch_seconds = 1,
                            .validation = 0.2};
      options.checkpoint = folder.path(checkpoint);
      options.resume = true;
      return fit_speech(engine, audio, options);
    };
    const SpeechFit short_fit = fit(3, "broken");
    REQUIRE(short_fit.steps.back().validation_loss.has_value());
    const SpeechFit again = fit(3, "broken");
    CHECK(again.steps.back().validation_loss == short_fit.steps.back().validation_loss);
    CHECK(again.model.digest() == short_fit.model.digest());

    const SpeechFit resumed = fit(5, "broken");
    const SpeechFit whole = fit(5, "whole");
    CHECK(resumed.resumed_after == 3);
    CHECK(std::ranges::equal(resumed.steps, whole.steps, {}, &SpeechStep::validation_loss,
                             &SpeechStep::validation_loss));
    CHECK(resumed.model.digest() == whole.model.digest());
  });
}

TEST_CASE("what cannot be learnt is refused before any sound is read") {
  SpeechEngine engine = SpeechEngine(Context::reference());
  const auto fit = [&](const std::vector<LabelledSpan>& spans, const SpeechOptions& options = {}) {
    return fit_speech(engine, {{"yes"}, {{.path = "absent.wav", .spans = spans}}}, options);
  };
  CHECK_FAILS(InputError, "absent.wav: 61.0 s is too long for one word", fit({{0, 61, 0}}));
  CHECK_FAILS(InputError, "is not valid", fit({{2, 1, 0}}));
  CHECK_FAILS(InputError, "is left to learn from", fit({}));
  CHECK_FAILS(InputError, "leaves out no labelled recording", fit({{0, 1, 0}}, {.validation = 0.1}));
  CHECK_FAILS(InputError, "multiple of 200", fit({{0, 1, 0}}, {.rate = 22050}));
  CHECK_FAILS(InputError, "weight_decay is nan", fit({{0, 1, 0}}, {.weight_decay = NAN}));
  CHECK_FAILS(InputError, "no labels", fit_speech(engine, {}));
}

TEST_CASE("average precision counts ties together, and unknown words against it") {
  const AudioSet audio{
      {"a", "b", "other"},
      {{.spans = {{0, 1, 0}, {0, 1, 1}, {0, 1, 0}}}, {.spans = {{0, 1, 2}, {0, 1}, {0, 1, 0}}}}};
  const Matrix probabilities(
      6, 3, {0.9F, 0.1F, 0, 0.6F, 0.7F, 0, 0.6F, 0.8F, 0, 0.5F, 0, 0, 1, 1, 1, 0.4F, 0.2F, 0});
  const SpeechScore score = score_speech(untrained_model({"a", "b", "unspoken"}), audio, probabilities);
  CHECK(score.unknown == 1);
  CHECK(score.accuracy() == 0.75);
  CHECK(score.confusion[0] == std::vector<u64>{2, 1, 0});
  CHECK(score.words[0].average_precision == doctest::Approx((1 + 2.0 / 3 + 3.0 / 5) / 3));
  CHECK(score.words[1].average_precision == 0.5);
  CHECK(score.mean_average_precision() == doctest::Approx((score.words[0].average_precision + 0.5) / 2));
}

TEST_CASE("the best of overlapping hits stays, moved towards those that agree with it") {
  Suppression suppression;
  for (const Hit& hit :
       {Hit{10, 50, 4, 0}, {14, 54, 4, 0}, {16, 56, 3, 1}, {48, 90, 1, 1}, {60, 70, 0, 2}, {200, 240, 0, 0}})
    suppression.add(hit);
  std::vector<u64> found;
  for (const Hit& hit : suppression.finish()) found.insert(found.end(), {hit.first, hit.end, hit.word});
  CHECK(found == std::vector<u64>{12, 52, 0, 48, 90, 1, 200, 240, 0});
}

TEST_CASE("a model comes back whole from its file, and a damaged one is refused") {
  const test::TempDir folder;
  SpeechModel model = untrained_model({"nein", "sí"});
  save_speech_model(model, folder.path("model"));
  const SpeechModel loaded = load_speech_model(folder.path("model"));
  CHECK(loaded.words == model.words);
  CHECK(loaded.architecture == model.architecture);
  CHECK(loaded.features == model.features);
  CHECK(loaded.weights == model.weights);
  CHECK(loaded.shortest == model.shortest);
  CHECK(loaded.longest == model.longest);

  std::string bytes = test::read_file(folder.path("model"));
  bytes.back() ^= 1;
  CHECK_FAILS(InputError, "checksum", load_speech_model(folder.write("altered", bytes)));
  model.architecture.parts = 3;
  CHECK_FAILS(InputError, "where its layers need 28 by 2", save_speech_model(model, folder.path("model")));
}

TEST_CASE("files of format version 1 still open, predict and resume") {
  const test::TempDir folder;
  const SyntheticRecording synthetic(30, 1);
  SpeechOptions options{.architecture = {.layers = "h12w5,mean2"}, .batches = 5, .batch_seconds = 100};
  on_one_device([&](SpeechEngine& engine) {
    const SpeechModel model = load_speech_model(EQUIRUN_STORED_DIR "/speech_model_v1.safetensors");
    CHECK(model.words == synthetic.audio().words);
    CHECK(model.architecture == options.architecture);
    CHECK(model.digest() == "0e07e6fe26a8de31e71e737545535d06");
    CHECK(
        score_speech(model, synthetic.audio(), predict_speech(engine, model, synthetic.audio())).accuracy() ==
        1);

    options.checkpoint =
        folder.write("checkpoint", test::read_file(EQUIRUN_STORED_DIR "/speech_checkpoint_v1.safetensors"));
    CHECK(load_speech_model(options.checkpoint).weights == model.weights);
    options.resume = true;
    options.batches = 6;
    const SpeechFit resumed = fit_speech(engine, synthetic.audio(), options);
    CHECK(resumed.resumed_after == 5);
    CHECK(resumed.steps.back().first_loss < resumed.steps.front().first_loss / 2);
  });
}
