#include "tests/fuzz/stored_kinds.hpp"

#include <array>
#include <equirun/artmap.hpp>
#include <equirun/speech.hpp>
#include <equirun/topics.hpp>

#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "tests/fuzz/posts.hpp"

namespace equirun::fuzz {
namespace {

Corpus three_documents() {
  return {.offsets = {0, 2, 2, 5}, .pairs = {{0, 9}, {1, 1}, {0, 2}, {1, 7}, {2, 4}}, .vocabulary_size = 3};
}

void use_topic_model(const std::string& path) {
  TopicModel model = load_topic_model(path);
  model.filter.images = false;  // So that it takes the text below.
  static_cast<void>(mean_quality(summarize(model, 3)));
  const bool counts = model.words.empty();
  const std::string text =
      counts ? "2 0:1 1:2\n" : fmt::format("new words {}\n", fmt::join(model.words, " "));
  const auto read = [&](bool grow) {
    return read_corpus(scratch_file("documents", text),
                       {.format = counts ? "ldac" : "lines", .known = known_words(model, grow)},
                       {.threads = 1});
  };
  const TopicOptions options{.iterations = 2};
  infer_topics(Context::reference({.threads = 1}), model, read(false), options);
  update_topics(Context::reference({.threads = 1}), model, read(true), options);
}

Device& cpu_device() {
  static Device device("cpu", {.threads = 1, .cache_directory = "", .tuning = TunedSettings()});
  return device;
}

/// The reference keeps no checkpoints.
void use_topic_checkpoint(const std::string& path) try {
  fit_topics(cpu_device(), three_documents(),
             {.method = TopicMethod::lda_cvb0,
              .topics = 17,
              .beta = 0.01,
              .max_iterations = 13,
              .checkpoint = path,
              .resume = true});
} catch (const DeviceError& error) {
  // Made-up weights are like those of a faulty device, and are found out at the end of training.
  if (std::string_view(error.what()).find("where the checkpoint was written") == std::string_view::npos)
    throw;
  throw InputError(error.what());
}

void use_artmap(const std::string& path) {
  const StoredArtmap stored = load_artmap(path);
  const ArtmapModel& model = stored.model;
  expect(stored.schema.feature_names().size() == model.features, "every feature has a name");
  Examples rows{.features = Matrix(2, model.features)};
  rows.features.row(1)[0] = 1;
  ArtmapEngine engine = ArtmapEngine(Context::reference());
  for (const std::uint32_t predicted : ArtmapPredictor(engine, model).predict(rows, true).classes)
    expect(predicted < stored.schema.classes.size(), "a prediction is one of the classes");
  if (model.targets == 0) rows.classes = {0, 1};
  if (model.targets != 0) rows.targets = Matrix(2, model.targets);
  ArtmapLearner learner(engine, model);
  learner.learn(rows);
}

void use_speech_model(const std::string& path) {
  static const speech::SyntheticRecording tape(1, 1);
  const SpeechModel model = load_speech_model(path);
  SpeechEngine engine = SpeechEngine(Context::reference());
  expect(predict_speech(engine, model, tape.audio()).columns() == model.words.size(),
         "every word has a score");
  for (const Detection& found : detect_words(engine, model, tape.recording()).found)
    expect(found.word < model.words.size(), "a detection is one of the words");
}

void use_speech_checkpoint(const std::string& path) {
  const speech::Checkpoint state = speech::load_checkpoint(path, {{"seed", "0"}});
  expect(state.weights.size() == state.model.parameters(), "training goes on with the model's weights");
}

void use_index(const std::string& path) {
  const TermIndex index(path, 1);
  TermSearch search(Context::reference(), index, {.stop_words = "none"});
  for (const char* query : {"", "\"green tea\" OR 電訊盈科 OR t*", "-tea 機"})
    explore(index, search, query, {.rank = TermRank::significance, .phrases = true});
  const IndexSummary& summary = index.summary();
  if (!summary.columns.empty())
    explore(index, search, "", {.filter = {.where = {{summary.columns[0], {"FOOD"}}}}});
  if (summary.first_time) explore(index, search, "", {.rank = TermRank::rising});
  update_term_index(path, scratch_file("posts", sample_posts), scratch_path("updated"), {}, {.threads = 1});
}

}  // namespace

std::span<const StoredKind> stored_kinds() {
  static constexpr std::array<StoredKind, 8> kinds{{
      {"topic_model_v1.safetensors", false, use_topic_model},
      {"topic_model_v2.safetensors", false, use_topic_model},
      {"topic_checkpoint_v1.safetensors", true, use_topic_checkpoint},
      {"artmap_classifier_v1.safetensors", false, use_artmap},
      {"artmap_regressor_v1.safetensors", false, use_artmap},
      {"speech_model_v1.safetensors", false, use_speech_model},
      {"speech_checkpoint_v1.safetensors", false, use_speech_checkpoint},
      {"term_index_v1.safetensors", true, use_index},
  }};
  return kinds;
}

}  // namespace equirun::fuzz
