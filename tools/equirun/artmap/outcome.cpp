#include "tools/equirun/artmap/outcome.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/report/page.hpp"
#include "lib/workloads/artmap/page/files.hpp"
#include "tools/equirun/artmap/model_report.hpp"
#include "tools/equirun/artmap/score_report.hpp"

namespace equirun::cli {

namespace {

const ArtmapOutcome& outcome_of(const Result& result) {
  return dynamic_cast<const ArtmapOutcome&>(result);
}

}  // namespace

std::vector<const Scored*> ArtmapOutcome::scores() const {
  std::vector<const Scored*> all;
  if (history && history->scored.score.rows != 0) all.push_back(&history->scored);
  if (tested.score.rows != 0) all.push_back(&tested);
  return all;
}

std::string ArtmapOutcome::digest() const {
  return history ? stored.model.digest() : predictions->digest();
}

void ArtmapOutcome::add_to(Json& object) const {
  add_artmap(object, stored);
  object["table"] = table_description;
  if (history) {
    object["new_rows"] = new_rows;
    if (history->scored.score.rows != 0) add_score(object, "prequential_", history->scored.score, labels);
    if (predictions) object["predictions_digest"] = predictions->digest();
  } else {
    object["rows"] = predictions->rows();
  }
  if (tested.score.rows != 0) {
    object["tested_rows"] = tested.score.rows;
    add_score(object, "", tested.score, labels);
  }
  constexpr std::size_t most_classes = 200;
  if (!scores().empty() && labels.task == Task::classify && labels.classes.size() <= most_classes) {
    object["classes"] = listed_classes(labels);
    object["confusion"] = confusion_of(scores().back()->score, labels).matrix();
  }
}

void ArtmapOutcome::print() const {
  fmt::print("{:<12}{}: {}; {} {}\n", "Table", input_name(table_path), table_description,
             counted(history ? new_rows : predictions->rows(), "row", "rows"),
             history ? "learnt" : "predicted");
  print_artmap(stored);
  if (searched) fmt::print("{:<12}chosen by --search, on the training rows\n", "");
  if (scores().empty()) return;
  print_scores(scores(), labels);
  if (labels.task == Task::classify) print_confusion(*scores().back(), labels);
}

void ArtmapOutcome::write_files() const {
  if (!model_path.empty() && !updated) save_artmap(stored, model_path);
  if (predictions) predictions->commit();
  if (!report_path.empty()) write_page(report_path, "Bayesian ARTMAP", artmap_page_files(), page_data(*this));
  // Last, so that an update that fails can be run again without learning its rows twice.
  if (updated) save_artmap(stored, model_path);
}

std::optional<std::string> ArtmapOutcome::first_difference(const Result& other) const {
  const ArtmapOutcome& that = outcome_of(other);
  if (auto found = equirun::first_difference(stored.model, that.stored.model)) return found;
  if (predictions && predictions->digest() != that.predictions->digest()) return "the predictions";
  if (history && history->now().sum != that.history->now().sum) return "the predictions made while learning";
  return std::nullopt;
}

double ArtmapOutcome::deviation_from(const Result& other) const {
  const ArtmapOutcome& that = outcome_of(other);
  if (scores().empty() && !predictions) return 0;
  if (scores().empty()) return std::abs(predictions->mean_strength() - that.predictions->mean_strength());
  const ArtmapScore& own = scores().back()->score;
  const ArtmapScore& theirs = that.scores().back()->score;
  // Both are on a scale of 1: the RMSE is in the target's standard deviations.
  return std::abs(labels.task == Task::classify ? own.accuracy() - theirs.accuracy()
                                                : own.rmse(0) - theirs.rmse(0));
}

}  // namespace equirun::cli
