// The data that page/report.js draws.
#include <algorithm>
#include <cmath>
#include <equirun/version.hpp>

#include "lib/workloads/speech/report.hpp"

namespace equirun {

namespace {

/// Only as many points and digits as a plot can show. Both ends are kept.
report::Json plotted_curve(const std::vector<PrecisionRecall>& curve) {
  const std::size_t kept = std::min<std::size_t>(curve.size(), 150);
  const auto rounded = [](double value) { return std::round(value * 1e4) / 1e4; };
  report::Json points = report::Json::array();
  for (std::size_t place = 0; place < kept; ++place) {
    const PrecisionRecall& point = curve[kept == 1 ? 0 : place * (curve.size() - 1) / (kept - 1)];
    points.push_back(report::Json::array({rounded(point.recall), rounded(point.precision), point.threshold}));
  }
  return points;
}

/// The most confident ones, among the spans whose word the model has.
report::Json worst_mistakes(const SpeechPredictions& predictions) {
  const std::vector<std::string>& words = predictions.model.words;
  std::vector<SpeechPredictions::Row> mistakes;
  for (const SpeechPredictions::Row& row : predictions.rows) {
    if (!row.labelled()) continue;
    const std::string& label = predictions.audio.words[row.span->word];
    if (label != words[row.word] && std::ranges::find(words, label) != words.end()) mistakes.push_back(row);
  }
  std::ranges::stable_sort(mistakes, std::greater(), &SpeechPredictions::Row::probability);
  mistakes.resize(std::min<std::size_t>(mistakes.size(), 20));
  report::Json list = report::Json::array();
  for (const SpeechPredictions::Row& row : mistakes) list.push_back(speech::span_json(predictions, row));
  return list;
}

}  // namespace

Report speech_report(const SpeechPredictions& predictions, const std::string& audio_path,
                     const SpeechFit* fit) {
  require(predictions.score.spans != 0, "a report needs spans that are labelled with the model's words");
  report::Writer page;
  page.json.update({{"audio", audio_path.empty() ? "recordings" : report::page_heading(audio_path)},
                    {"digest", fit != nullptr ? predictions.model.digest() : predictions.digest()}});
  speech::add_audio(page, audio_path, fit != nullptr ? fit->audio : predictions.audio.totals());
  if (fit != nullptr) speech::add_training(page, *fit);
  page.json.update({{"version", version()},
                    {"source", speech::set_name(predictions.role)},
                    {"mistakes", worst_mistakes(predictions)}});
  speech::add_model(page, predictions.model);
  speech::add_score(page, predictions);
  for (const WordScore& word : predictions.score.words)
    page.json["curves"].push_back(plotted_curve(word.curve));
  return report::make_page("Spoken words", speech::page_files(), page.json);
}

}  // namespace equirun
