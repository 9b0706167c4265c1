// Models and checkpoints, as docs/formats.md describes them, and the files of results.
#include <array>
#include <bit>
#include <cmath>
#include <equirun/version.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/report/csv.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun {

namespace speech {

namespace {

constexpr store::FileFormat model_format{store::speech_model_name, 1};
/// Names the method that twiddles sound into features, so that a later version can add others.
constexpr std::string_view front_end = "mfcc-1";

using StoredStep = std::array<u64, 6>;

StoredStep stored_step(const SpeechStep& step) {
  const auto bits = [](std::optional<double> value) { return std::bit_cast<u64>(value.value_or(NAN)); };
  return {step.spans,
          step.gradients,
          bits(step.first_loss),
          bits(step.last_loss),
          bits(step.validation_loss),
          bits(step.validation_accuracy)};
}

SpeechStep step_from(const StoredStep& stored, std::size_t index) {
  const auto number = [&](std::size_t column) { return std::bit_cast<double>(stored[column]); };
  SpeechStep step{.batch = static_cast<u32>(index + 1),
                  .spans = stored[0],
                  .gradients = static_cast<u32>(stored[1]),
                  .first_loss = number(2),
                  .last_loss = number(3)};
  if (!std::isnan(number(4))) {
    step.validation_loss = number(4);
    step.validation_accuracy = number(5);
  }
  return step;
}

/// Writes the model, together with whatever `set` holds.
void write_model(const SpeechModel& model, store::TensorSet set, const std::string& path) {
  checked_topology(model);
  set.metadata.insert({{"equirun_version", std::string(version())},
                       {"workload", "speech"},
                       {"layers", model.architecture.layers},
                       {"activation", std::string(to_string(model.architecture.activation))},
                       {"parts", std::to_string(model.architecture.parts)},
                       {"pooling", model.architecture.pooling},
                       {"front_end", std::string(front_end)},
                       {"rate", std::to_string(model.features.rate)},
                       {"frames_per_second", std::to_string(FeatureSettings::frames_per_second)},
                       {"bands", std::to_string(FeatureSettings::bands)},
                       {"coefficients", std::to_string(FeatureSettings::coefficients)}});
  const std::string words = store::join_lines(model.words);
  set.tensors["words"] = {"U8", {words.size()}, std::as_bytes(std::span(words))};
  set.tensors["shortest"] = {"U32", {model.shortest.size()}, std::as_bytes(std::span(model.shortest))};
  set.tensors["longest"] = {"U32", {model.longest.size()}, std::as_bytes(std::span(model.longest))};
  for (std::size_t index = 0; index < model.weights.size(); ++index) {
    const Matrix& layer = model.weights[index];
    set.tensors[fmt::format("weights.{}", index)] = {
        "F32", {layer.rows(), layer.columns()}, std::as_bytes(layer.values())};
  }
  store::write_tensors(path, model_format, set);
}

SpeechModel read_model(const store::TensorFile& file) {
  SpeechModel model{
      .words = file.lines("words"),
      .architecture = {.layers = file.text("layers"),
                       .activation = file.choice("activation", {Activation::softsign, Activation::sigmoid}),
                       .pooling = file.text("pooling")},
      .shortest = file.elements<u32>("shortest", "U32", 1),
      .longest = file.elements<u32>("longest", "U32", 1)};
  file.read_number("parts", model.architecture.parts);
  file.read_number("rate", model.features.rate);
  if (file.text("front_end") != front_end) file.reject_unknown("front_end");
  for (std::size_t index = 0; file.has_tensor(fmt::format("weights.{}", index)); ++index)
    model.weights.push_back(file.matrix(fmt::format("weights.{}", index)));
  try {
    checked_topology(model);
  } catch (const InputError& error) {
    file.reject_damaged(error.what());
  }
  return model;
}

}  // namespace

void save_checkpoint(const Checkpoint& checkpoint, const std::string& path) {
  store::TensorSet set;
  for (const auto& [name, value] : checkpoint.settings) set.metadata["training." + name] = value;
  set.metadata["kept_batch"] = std::to_string(checkpoint.kept_batch);
  std::vector<StoredStep> steps(checkpoint.steps.size());
  std::ranges::transform(checkpoint.steps, steps.begin(), stored_step);
  set.tensors["training.steps"] = {
      "U64", {steps.size(), StoredStep().size()}, std::as_bytes(std::span(steps))};
  set.tensors["training.weights"] = {
      "F32", {checkpoint.weights.size()}, std::as_bytes(std::span(checkpoint.weights))};
  set.tensors["training.average"] = {
      "F32", {checkpoint.average.size()}, std::as_bytes(std::span(checkpoint.average))};
  write_model(checkpoint.model, std::move(set), path);
}

Checkpoint load_checkpoint(const std::string& path, const std::map<std::string, std::string>& settings) {
  const store::TensorFile file(path, model_format);
  if (!file.has_tensor("training.steps")) io::reject_at({path}, "this is a finished model, not a checkpoint");
  for (const auto& [name, value] : settings) {
    const std::string& stored = file.text("training." + name);
    if (stored == value) continue;
    if (name == "audio") io::reject_at({path}, "cannot resume: it was made from other recordings or labels");
    std::string id = name;
    std::ranges::replace(id, '-', '_');
    io::reject_at({path}, "cannot resume: it was made with {} {}, not {}",
                  name == "augmentation" ? name : mention(id), io::printable(stored), value);
  }
  Checkpoint checkpoint{.model = read_model(file),
                        .weights = file.elements<float>("training.weights", "F32", 1),
                        .average = file.elements<float>("training.average", "F32", 1),
                        .settings = settings};
  file.read_number("kept_batch", checkpoint.kept_batch);
  for (const StoredStep& stored : file.elements<StoredStep>("training.steps", "U64", 2))
    checkpoint.steps.push_back(step_from(stored, checkpoint.steps.size()));
  if (checkpoint.weights.size() != checkpoint.model.parameters() ||
      checkpoint.average.size() != checkpoint.weights.size() || checkpoint.kept_batch == 0 ||
      checkpoint.kept_batch > checkpoint.steps.size())
    file.reject_damaged("its training state does not go with its model");
  return checkpoint;
}

}  // namespace speech

void save_speech_model(const SpeechModel& model, const std::string& path) {
  speech::write_model(model, {}, path);
}

SpeechModel load_speech_model(const std::string& path) {
  return speech::read_model(store::TensorFile(path, speech::model_format));
}

void write_predictions(const SpeechPredictions& predictions, const std::string& path, unsigned threads) {
  const std::vector<std::string>& labels = predictions.audio.words;
  std::vector<std::string> header{"path", "start", "end"};
  if (!labels.empty()) header.emplace_back("label");
  header.emplace_back("prediction");
  for (const std::string& word : predictions.model.words) header.push_back("p_" + word);
  const auto cells = [&](std::size_t index) {
    const SpeechPredictions::Row& row = predictions.rows[index];
    std::vector texts{row.recording->name, fmt::format("{}", row.span->start),
                      fmt::format("{}", row.span->end)};
    if (!labels.empty()) texts.push_back(row.labelled() ? labels[row.span->word] : "");
    texts.push_back(predictions.model.words[row.word]);
    return texts;
  };
  report::write_csv(path, header, cells, report::rows_of(predictions.probabilities), threads);
}

void write_labels(const Detections& detections, const SpeechModel& model, const std::string& path) {
  std::string text;
  // Audacity's labels have no quoting, so a tab or a line break in a word must not be written as it is.
  for (const Detection& found : detections.found)
    text += fmt::format("{:.6f}\t{:.6f}\t{}\n", found.start, found.end,
                        io::printable(model.words.at(found.word)));
  store::OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace equirun
