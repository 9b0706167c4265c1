#include "tools/equirun/speech/summaries.hpp"

#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"

namespace equirun::cli {

namespace {

struct AudioTotals {
  std::uint64_t spans = 0;
  double seconds = 0;

  explicit AudioTotals(const AudioSet& audio) {
    for (const Recording& recording : audio.recordings) {
      spans += recording.spans.size();
      seconds += recording.seconds;
    }
  }
};

double seconds_of_frames(std::uint32_t frames) {
  return static_cast<double>(frames) / FeatureSettings::frames_per_second;
}

}  // namespace

void print_speech_model(const SpeechModel& model) {
  const Architecture& shape = model.architecture;
  fmt::print("{:<12}{}, {}: {}\n", "Model", counted(model.parameters(), "parameter", "parameters"),
             counted(model.words.size(), "word", "words"),
             io::excerpt_list(model.words.size(), 10,
                              [&](std::size_t word) { return std::string_view(model.words[word]); }));
  fmt::print("{:<12}--layers {} --activation {} --parts {} --pooling {} --rate {}\n", "Settings",
             io::printable(shape.layers), to_string(shape.activation), shape.parts,
             io::printable(shape.pooling), model.features.rate);
}

void add_speech_model(Json& object, const SpeechModel& model) {
  const Architecture& shape = model.architecture;
  object.update({{"words", model.words},
                 {"parameters", model.parameters()},
                 {"settings",
                  {{"layers", shape.layers},
                   {"activation", to_string(shape.activation)},
                   {"parts", shape.parts},
                   {"pooling", shape.pooling},
                   {"rate", model.features.rate}}}});
}

void print_word_lengths(const SpeechModel& model) {
  std::vector<std::vector<std::string>> rows{{"word", "usual length"}};
  for (std::size_t word = 0; word < model.words.size(); ++word) {
    rows.push_back({io::printable(model.words[word]),
                    fmt::format("{:.2f} to {:.2f} s", seconds_of_frames(model.shortest[word]),
                                seconds_of_frames(model.longest[word]))});
  }
  fmt::print("\n");
  print_table("lr", rows);
}

void print_training(const SpeechFit& fit) {
  std::uint64_t gradients = 0;
  for (const SpeechStep& step : fit.steps) gradients += step.gradients;
  fmt::print("{:<12}{}, {}; loss from {:.3g} to {:.3g}", "Training",
             counted(fit.steps.size(), "batch", "batches"), counted(gradients, "gradient", "gradients"),
             fit.steps.front().first_loss, fit.steps.back().last_loss);
  if (fit.resumed_after != 0) fmt::print("; resumed after batch {}", fit.resumed_after);
  if (!fit.validation.recordings.empty()) {
    fmt::print("\n{:<12}{} left out, on which batch {} did best and is kept", "Validation",
               counted(fit.validation.recordings.size(), "recording", "recordings"), fit.kept_batch);
  }
  fmt::print("\n");
}

void add_training(Json& object, const SpeechFit& fit) {
  object.update({{"validation_recordings", fit.validation.recordings.size()},
                 {"resumed_after", fit.resumed_after},
                 {"kept_batch", fit.kept_batch}});
  for (const SpeechStep& step : fit.steps) {
    Json entry{{"batch", step.batch},
               {"spans", step.spans},
               {"gradients", step.gradients},
               {"first_loss", step.first_loss},
               {"last_loss", step.last_loss}};
    if (step.validation_loss) entry["validation_loss"] = *step.validation_loss;
    if (step.validation_accuracy) entry["validation_accuracy"] = *step.validation_accuracy;
    object["steps"].push_back(entry);
  }
}

void print_audio(std::string_view title, const std::string& path, const AudioSet& audio) {
  const AudioTotals totals(audio);
  fmt::print("{:<12}{}: {} in {}, {}\n", title, input_name(path), counted(totals.spans, "span", "spans"),
             counted(audio.recordings.size(), "recording", "recordings"), sound_length_text(totals.seconds));
}

void add_audio(Json& object, const AudioSet& audio) {
  const AudioTotals totals(audio);
  object.update(
      {{"recordings", audio.recordings.size()}, {"spans", totals.spans}, {"audio_seconds", totals.seconds}});
}

std::string sound_length_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace equirun::cli
