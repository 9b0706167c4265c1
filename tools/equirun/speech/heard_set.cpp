#include "tools/equirun/speech/heard_set.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/report/confusion.hpp"
#include "lib/report/csv.hpp"
#include "lib/report/page.hpp"
#include "lib/workloads/speech/page/files.hpp"
#include "tools/equirun/speech/summaries.hpp"

namespace equirun::cli {

namespace {

void print_weakest_words(const SpeechScore& score, const std::vector<std::string>& words) {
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
  fmt::print("\n");
  print_table("lrrr", rows);
}

Confusion confusion_of_words(const SpeechScore& score, const std::vector<std::string>& words) {
  Confusion confusion{words};
  for (std::size_t truth = 0; truth < words.size(); ++truth) {
    for (std::size_t predicted = 0; predicted < words.size(); ++predicted) {
      if (const std::uint64_t count = score.confusion[truth][predicted]; count != 0)
        confusion.cells.push_back({truth, predicted, count});
    }
  }
  return confusion;
}

/// Only as many points and digits as a plot can show. Both ends are kept.
Json plotted_curve(const std::vector<PrecisionRecall>& curve) {
  const std::size_t kept = std::min<std::size_t>(curve.size(), 150);
  const auto rounded = [](double value) { return std::round(value * 1e4) / 1e4; };
  Json points = Json::array();
  for (std::size_t place = 0; place < kept; ++place) {
    const PrecisionRecall& point = curve[kept == 1 ? 0 : place * (curve.size() - 1) / (kept - 1)];
    points.push_back(Json::array({rounded(point.recall), rounded(point.precision), point.threshold}));
  }
  return points;
}

}  // namespace

HeardSet::HeardSet(SpeechEngine& engine, const SpeechModel& model, const AudioSet& audio, std::string name)
    : model_(model), audio_(audio), name_(std::move(name)) {
  const Matrix by_recording = predict_speech(engine, model, audio);
  score_ = score_speech(model, audio, by_recording);

  std::vector<std::pair<Row, std::span<const float>>> found;
  for (const Recording& recording : audio.recordings) {
    for (const LabelledSpan& span : recording.spans) {
      const std::span<const float> each = by_recording.row(found.size());
      const auto best = std::ranges::max_element(each);
      found.emplace_back(Row{&recording, &span, static_cast<std::uint32_t>(best - each.begin()), *best},
                         each);
    }
  }
  // A list may go back and forth between its recordings.
  std::ranges::sort(found, {}, [](const auto& entry) { return entry.first.span->row; });
  probabilities_ = Matrix(found.size(), model.words.size());
  for (const auto& [row, each] : found) {
    std::ranges::copy(each, probabilities_.row(rows_.size()).begin());
    rows_.push_back(row);
  }
}

std::string HeardSet::digest() const {
  return digest_of(probabilities_.values());
}

std::optional<std::string> HeardSet::first_difference(const HeardSet& other) const {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t word = 0; word < model_.words.size(); ++word) {
      const float own = probabilities_.row(row)[word];
      const float theirs = other.probabilities_.row(row)[word];
      if (std::bit_cast<std::uint32_t>(own) == std::bit_cast<std::uint32_t>(theirs)) continue;
      return fmt::format("the probability of {} at {} s of {}: {} against {}",
                         io::excerpt(model_.words[word]), rows_[row].span->start,
                         io::printable(rows_[row].recording->name), own, theirs);
    }
  }
  return std::nullopt;
}

double HeardSet::largest_difference(const HeardSet& other) const {
  float largest = 0;
  for (std::size_t index = 0; index < probabilities_.values().size(); ++index)
    largest =
        std::max(largest, std::abs(probabilities_.values()[index] - other.probabilities_.values()[index]));
  return largest;
}

void HeardSet::print(bool brief) const {
  if (score() != nullptr) print_score();
  print_unlabelled(brief || score() != nullptr);
}

void HeardSet::print_score() const {
  fmt::print("\n");
  print_table("lrrr", {{"", "spans", "accuracy", "mean average precision"},
                       {name_, grouped(score_.spans), fmt::format("{:.2f}%", 100 * score_.accuracy()),
                        fmt::format("{:.4f}", score_.mean_average_precision())}});
  print_weakest_words(score_, model_.words);
  constexpr std::size_t most_words = 12;
  const Confusion confusion = confusion_of_words(score_, model_.words);
  if (model_.words.size() > most_words) return confusion.print_commonest_mistakes(name_, "spans");
  confusion.print_matrix(name_, "word");
}

void HeardSet::print_unlabelled(bool brief) const {
  std::vector<Row> shown = rows_;
  // Where nothing could be scored, the words are all there is to show.
  if (score() != nullptr) std::erase_if(shown, [](const Row& row) { return row.labelled(); });
  if (shown.empty()) return;
  const std::size_t all = shown.size();
  constexpr float faint = 0.1F;
  const auto unlike = std::ranges::count_if(shown, [](const Row& row) { return row.probability < faint; });
  if (brief) shown.resize(std::min<std::size_t>(all, 20));
  std::vector<std::vector<std::string>> table{{"recording", "word", "probability"}};
  for (const Row& row : shown) {
    std::string place = input_name(row.recording->name);
    if (!row.recording->whole) place += fmt::format(", {:.2f} to {:.2f} s", row.span->start, row.span->end);
    table.push_back({place, io::printable(model_.words[row.word]), fmt::format("{:.3f}", row.probability)});
  }
  fmt::print("\n");
  print_table("llr", table);
  if (shown.size() < all) fmt::print("and {} more\n", grouped(all - shown.size()));
  if (unlike == 0) return;
  fmt::print("No word reaches {} in {}. For several words in a file, use 'speech detect'.\n", faint,
             counted(unlike, "span", "spans"));
}

void HeardSet::add_score(Json& object) const {
  if (score() == nullptr) return;
  Json precisions = Json::array();
  for (const WordScore& word : score_.words)
    precisions.push_back(word.spans != 0 ? Json(word.average_precision) : Json());
  object.update({{"tested_spans", score_.spans},
                 {"unknown_spans", score_.unknown},
                 {"accuracy", score_.accuracy()},
                 {"mean_average_precision", score_.mean_average_precision()},
                 {"average_precision", precisions},
                 {"confusion", score_.confusion}});
}

Json HeardSet::describe(const Row& row) const {
  Json entry{{"path", row.recording->name}, {"start", row.span->start}, {"end", row.span->end}};
  if (row.labelled()) entry["label"] = audio_.words[row.span->word];
  entry.update({{"prediction", model_.words[row.word]}, {"probability", row.probability}});
  return entry;
}

void HeardSet::add_spans(Json& object) const {
  Json& spans = object["predictions"] = Json::array();
  for (const Row& row : rows_) spans.push_back(describe(row));
}

void HeardSet::write_csv(const std::string& path, unsigned threads) const {
  const bool labels = !audio_.words.empty();
  std::vector<std::string> header{"path", "start", "end"};
  if (labels) header.emplace_back("label");
  header.emplace_back("prediction");
  for (const std::string& word : model_.words) header.push_back("p_" + word);
  const auto cells = [&](std::size_t index) {
    const Row& row = rows_[index];
    std::vector texts{row.recording->name, fmt::format("{}", row.span->start),
                      fmt::format("{}", row.span->end)};
    if (labels) texts.push_back(row.labelled() ? audio_.words[row.span->word] : "");
    texts.push_back(model_.words[row.word]);
    return texts;
  };
  report::write_csv(path, header, cells, probabilities_, threads);
}

void HeardSet::write_report(const std::string& path, Json page) const {
  page.update({{"version", version()}, {"source", name_}, {"mistakes", Json::array()}});
  add_speech_model(page, model_);
  add_score(page);
  for (const WordScore& word : score_.words) page["curves"].push_back(plotted_curve(word.curve));

  std::vector<Row> mistakes;
  for (const Row& row : rows_) {
    if (!row.labelled()) continue;
    const std::string& label = audio_.words[row.span->word];
    if (label != model_.words[row.word] && std::ranges::find(model_.words, label) != model_.words.end())
      mistakes.push_back(row);
  }
  std::ranges::stable_sort(mistakes, std::greater(), &Row::probability);
  mistakes.resize(std::min<std::size_t>(mistakes.size(), 20));
  for (const Row& row : mistakes) page["mistakes"].push_back(describe(row));
  write_page(path, "Spoken words", speech_page_files(), page);
}

}  // namespace equirun::cli
