// The detector's models and results as text and as JSON, and the first difference between two of them.
#include "lib/workloads/speech/report.hpp"

#include <algorithm>
#include <bit>
#include <equirun/speech.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/report/confusion.hpp"

namespace equirun {

namespace speech {

using report::Json;
using report::Writer;

namespace {

/// Such as "2.5 s", "21.9 min" or "3.0 h".
std::string sound_length_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string audio_line(std::string_view title, const std::string& path, const AudioTotals& audio) {
  return fmt::format("{:<12}{}: {} in {}, {}\n", title, input_name(path),
                     counted(audio.spans, "span", "spans"),
                     counted(audio.recordings, "recording", "recordings"), sound_length_text(audio.seconds));
}

void print_weakest_words(Writer& out, const SpeechScore& score, const std::vector<std::string>& words) {
  std::vector<std::size_t> weak;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (score.words[word].spans != 0 && score.words[word].average_precision < 0.99995) weak.push_back(word);
  }
  if (weak.empty()) return;
  std::ranges::stable_sort(weak, {}, [&](std::size_t word) { return score.words[word].average_precision; });
  weak.resize(std::min<std::size_t>(weak.size(), 5));
  std::vector<std::vector<std::string>> rows{{"weakest words", "spans", "recognised", "average precision"}};
  for (const std::size_t word : weak) {
    rows.push_back({io::printable(words[word]), grouped(score.words[word].spans),
                    grouped(score.confusion[word][word]),
                    fmt::format("{:.4f}", score.words[word].average_precision)});
  }
  out.print("\n{}", table_text("lrrr", rows));
}

void print_confusion(Writer& out, const SpeechPredictions& predictions) {
  constexpr std::size_t widest_matrix = 12;
  report::Confusion confusion{predictions.model.words};
  const std::size_t words = confusion.labels.size();
  for (std::size_t truth = 0; truth < words; ++truth) {
    for (std::size_t predicted = 0; predicted < words; ++predicted) {
      if (const std::uint64_t count = predictions.score.confusion[truth][predicted]; count != 0)
        confusion.cells.push_back({truth, predicted, count});
    }
  }
  if (words > widest_matrix)
    return confusion.print_commonest_mistakes(out, set_name(predictions.role), "spans");
  confusion.print_matrix(out, set_name(predictions.role), "word");
}

/// Lists the predictions for the spans that were not scored: only the first 20 if `brief`, or if others were scored.
void print_unscored(Writer& out, const SpeechPredictions& predictions, bool brief) {
  const bool scored = predictions.score.spans != 0;
  std::vector<SpeechPredictions::Row> shown = predictions.rows;
  if (scored) std::erase_if(shown, [](const auto& row) { return row.labelled(); });
  if (shown.empty()) return;
  const std::size_t all = shown.size();
  constexpr float faint = 0.1F;
  const auto wordless = std::ranges::count_if(shown, [](const auto& row) { return row.probability < faint; });
  if (brief || scored) shown.resize(std::min<std::size_t>(all, 20));
  std::vector<std::vector<std::string>> table{{"recording", "word", "probability"}};
  for (const auto& row : shown) {
    std::string place = input_name(row.recording->name);
    if (!row.recording->whole) place += fmt::format(", {:.2f} to {:.2f} s", row.span->start, row.span->end);
    table.push_back(
        {place, io::printable(predictions.model.words[row.word]), fmt::format("{:.3f}", row.probability)});
  }
  out.print("\n{}", table_text("llr", table));
  if (shown.size() < all) out.print("and {} more\n", grouped(all - shown.size()));
  if (wordless == 0) return;
  out.print("No word reaches {} in {}. For several words in a file, use 'speech detect'.\n", faint,
            counted(wordless, "span", "spans"));
}

}  // namespace

std::string set_name(SpeechPredictions::Role role) {
  using enum SpeechPredictions::Role;
  return role == test ? "Test set" : role == validation ? "Validation set" : "With a label";
}

void add_audio(Writer& out, const std::string& path, const AudioTotals& audio) {
  out.text += audio_line("Audio", path, audio);
  out.json.update(
      {{"recordings", audio.recordings}, {"spans", audio.spans}, {"audio_seconds", audio.seconds}});
}

void add_model(Writer& out, const SpeechModel& model) {
  out.print("{:<12}{}, {}: {}\n{:<11}", "Model", counted(model.parameters(), "parameter", "parameters"),
            counted(model.words.size(), "word", "words"),
            io::excerpt_list(model.words.size(), 10,
                             [&](std::size_t word) { return std::string_view(model.words[word]); }),
            "Settings");
  out.json.update({{"words", model.words}, {"parameters", model.parameters()}});
  SpeechOptions options{.architecture = model.architecture, .rate = model.features.rate};
  for (const Option& option :
       options_of(options).only({"layers", "activation", "parts", "pooling", "rate"}).all) {
    out.print(" " OPTION("{}={}"), option.id, io::printable(option.get()));
    out.json["settings"][option.id] = option.kind == "N" ? Json::parse(option.get()) : Json(option.get());
  }
  out.print("\n");
}

void add_training(Writer& out, const SpeechFit& fit) {
  out.json.update({{"validation_recordings", fit.validation_indices.size()},
                   {"resumed_after", fit.resumed_after},
                   {"kept_batch", fit.kept_batch}});
  std::uint64_t gradients = 0;
  for (const SpeechStep& step : fit.steps) {
    gradients += step.gradients;
    Json entry{{"batch", step.batch},
               {"spans", step.spans},
               {"gradients", step.gradients},
               {"first_loss", step.first_loss},
               {"last_loss", step.last_loss}};
    if (step.validation_loss) entry["validation_loss"] = *step.validation_loss;
    if (step.validation_accuracy) entry["validation_accuracy"] = *step.validation_accuracy;
    out.json["steps"].push_back(entry);
  }
  out.print("{:<12}{}, {}; loss from {:.3g} to {:.3g}{}\n", "Training",
            counted(fit.steps.size(), "batch", "batches"), counted(gradients, "gradient", "gradients"),
            fit.steps.at(0).first_loss, fit.steps.back().last_loss,
            fit.resumed_after == 0 ? "" : fmt::format("; resumed after batch {}", fit.resumed_after));
  if (fit.validation_indices.empty()) return;
  out.print("{:<12}{} left out, on which batch {} did best and is kept\n", "Validation",
            counted(fit.validation_indices.size(), "recording", "recordings"), fit.kept_batch);
}

void add_score(Writer& out, const SpeechPredictions& predictions) {
  const SpeechScore& score = predictions.score;
  if (score.spans == 0) return;
  Json precisions = Json::array();
  for (const WordScore& word : score.words)
    precisions.push_back(word.spans != 0 ? Json(word.average_precision) : Json());
  out.json.update({{"tested_spans", score.spans},
                   {"unknown_spans", score.unknown},
                   {"accuracy", score.accuracy()},
                   {"mean_average_precision", score.mean_average_precision()},
                   {"average_precision", precisions},
                   {"confusion", score.confusion}});
  out.print("\n");
  out.table("lrrr", {{"", "spans", "accuracy", "mean average precision"},
                     {set_name(predictions.role), grouped(score.spans),
                      fmt::format("{:.2f}%", 100 * score.accuracy()),
                      fmt::format("{:.4f}", score.mean_average_precision())}});
  print_weakest_words(out, score, predictions.model.words);
  print_confusion(out, predictions);
}

Json span_json(const SpeechPredictions& predictions, const SpeechPredictions::Row& row) {
  Json entry{{"path", row.recording->name}, {"start", row.span->start}, {"end", row.span->end}};
  if (row.labelled()) entry["label"] = predictions.audio.words[row.span->word];
  entry.update({{"prediction", predictions.model.words[row.word]}, {"probability", row.probability}});
  return entry;
}

Summary describe_file(const std::string& path, std::size_t /*top*/) {
  return equirun::describe(load_speech_model(path));
}

}  // namespace speech

Summary describe(const SpeechModel& model) {
  constexpr double frame_rate = FeatureSettings::frames_per_second;
  report::Writer out;
  out.json["digest"] = model.digest();
  speech::add_model(out, model);
  std::vector<std::vector<std::string>> rows{{"word", "usual length"}};
  for (std::size_t word = 0; word < model.words.size(); ++word) {
    rows.push_back({io::printable(model.words[word]),
                    fmt::format("{:.2f} to {:.2f} s", model.shortest.at(word) / frame_rate,
                                model.longest.at(word) / frame_rate)});
  }
  out.print("\n{}\nDigest  {}\n", table_text("lr", rows), model.digest());
  return out.summary();
}

Summary describe(const SpeechFit& fit, const std::string& audio_path, const SpeechPredictions* tested,
                 const std::string& test_path) {
  report::Writer out;
  out.json["seconds"]["features"] = fit.read_seconds;
  speech::add_audio(out, audio_path, fit.audio);
  speech::add_model(out, fit.model);
  speech::add_training(out, fit);
  if (tested != nullptr) {
    if (!test_path.empty()) out.text += speech::audio_line("Test", test_path, tested->audio.totals());
    out.json["predictions_digest"] = tested->digest();
    speech::add_score(out, *tested);
    speech::print_unscored(out, *tested, true);
  }
  return out.summary();
}

Summary describe(const SpeechPredictions& predictions, const std::string& audio_path, ListedIn listed) {
  report::Writer out;
  speech::add_audio(out, audio_path, predictions.audio.totals());
  speech::add_model(out, predictions.model);
  speech::add_score(out, predictions);
  speech::print_unscored(out, predictions, listed != ListedIn::text);
  if (listed == ListedIn::json) {
    report::Json& list = out.json["predictions"] = report::Json::array();
    for (const SpeechPredictions::Row& row : predictions.rows)
      list.push_back(speech::span_json(predictions, row));
  }
  return out.summary();
}

Summary describe(const Detections& detections, const SpeechModel& model, const std::string& path,
                 ListedIn listed) {
  report::Writer out;
  const double speed = detections.seconds / detections.scan_seconds;
  out.json.update({{"audio_seconds", detections.seconds},
                   {"times_real_time", speed},
                   {"threshold", detections.threshold}});
  out.print("{:<12}{}: {}, scanned at {:.0f} times real time\n", "Recording", input_name(path),
            speech::sound_length_text(detections.seconds), speed);
  speech::add_model(out, model);
  out.print("{:<12}{} with a score of {} or more\n", "Found",
            counted(detections.found.size(), "word", "words"), detections.threshold);
  if (listed == ListedIn::json) {
    report::Json& list = out.json["detections"] = report::Json::array();
    for (const auto& [word, start, end, score] : detections.found)
      list.push_back({{"word", model.words.at(word)}, {"start", start}, {"end", end}, {"score", score}});
  } else if (listed == ListedIn::text && !detections.found.empty()) {
    std::vector<std::vector<std::string>> rows{{"start", "end", "word", "score"}};
    for (const auto& [word, start, end, score] : detections.found) {
      rows.push_back({fmt::format("{:.2f}", start), fmt::format("{:.2f}", end),
                      io::printable(model.words.at(word)), fmt::format("{:.3f}", score)});
    }
    out.print("\n{}", table_text("rrlr", rows));
  }
  return out.summary();
}

namespace {

/// `place(row, column)` names a value.
template <class Place>
std::optional<std::string> first_different_value(const Matrix& a, const Matrix& b, const Place& place) {
  require(a.rows() == b.rows() && a.columns() == b.columns(), "cannot compare results of different sizes");
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  const auto [x, y] = std::ranges::mismatch(a.values(), b.values(), {}, bits, bits);
  if (x == a.values().end()) return std::nullopt;
  const auto index = static_cast<std::size_t>(x - a.values().begin());
  return fmt::format("{}: {} against {}", place(index / a.columns(), index % a.columns()), *x, *y);
}

}  // namespace

std::optional<std::string> first_difference(const SpeechModel& a, const SpeechModel& b) {
  require(a.weights.size() == b.weights.size(), "cannot compare networks of different depths");
  for (std::size_t layer = 0; layer < a.weights.size(); ++layer) {
    const auto place = [&](std::size_t weight, std::size_t unit) {
      return fmt::format("weight {} of unit {} in layer {}", weight, unit, layer);
    };
    if (auto found = first_different_value(a.weights[layer], b.weights[layer], place)) return found;
  }
  return std::nullopt;
}

std::optional<std::string> first_difference(const SpeechPredictions& a, const SpeechPredictions& b) {
  return first_different_value(a.probabilities, b.probabilities, [&](std::size_t row, std::size_t word) {
    return fmt::format("the probability of {} at {} s of {}", io::excerpt(a.model.words[word]),
                       a.rows[row].span->start, io::printable(a.rows[row].recording->name));
  });
}

std::optional<std::string> first_difference(const Detections& a, const Detections& b,
                                            const SpeechModel& model) {
  if (a.found == b.found) return std::nullopt;
  const auto [x, y] = std::ranges::mismatch(a.found, b.found);
  const auto text = [&](auto found, auto end) {
    return found == end
               ? "none"
               : fmt::format("{} from {} to {} s, scoring {}", io::excerpt(model.words.at(found->word)),
                             found->start, found->end, found->score);
  };
  return fmt::format("detection {}: {} against {}", x - a.found.begin() + 1, text(x, a.found.end()),
                     text(y, b.found.end()));
}

}  // namespace equirun
