#include "tools/equirun/artmap/score_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "tools/equirun/artmap/model_report.hpp"

namespace equirun::cli {

namespace {

std::vector<double> rmses_of(const ArtmapScore& score, const TableSchema& schema) {
  std::vector<double> rmses;
  for (const TableColumn& target : schema.targets())
    rmses.push_back(score.rmse(rmses.size()) * target.scalings[0].scale);
  return rmses;
}

}  // namespace

void print_scores(const std::vector<const Scored*>& scores, const TableSchema& schema) {
  std::vector<std::vector<std::string>> rows{{"", "rows"}};
  const std::vector<TableColumn> targets = schema.targets();
  if (schema.task == Task::classify) {
    rows[0].insert(rows[0].end(), {"accuracy", "log loss"});
  } else {
    for (const TableColumn& target : targets)
      rows[0].push_back(targets.size() == 1 ? "RMSE" : "RMSE of " + io::printable(target.name));
  }
  for (const Scored* scored : scores) {
    const ArtmapScore& score = scored->score;
    std::vector<std::string>& row = rows.emplace_back(std::vector{scored->name, grouped(score.rows)});
    if (schema.task == Task::classify) {
      row.insert(row.end(),
                 {fmt::format("{:.2f}%", 100 * score.accuracy()), fmt::format("{:.4f}", score.log_loss())});
    } else {
      for (const double rmse : rmses_of(score, schema)) row.push_back(fmt::format("{:.5g}", rmse));
    }
  }
  fmt::print("\n");
  print_table("l" + std::string(rows[0].size() - 1, 'r'), rows);
}

void print_confusion(const Scored& scored, const TableSchema& schema) {
  constexpr std::size_t most_classes = 26;
  const Confusion confusion = confusion_of(scored.score, schema);
  if (schema.classes.size() > most_classes) return confusion.print_commonest_mistakes(scored.name, "rows");
  confusion.print_matrix(scored.name, "class");
}

void add_score(Json& object, const std::string& prefix, const ArtmapScore& score, const TableSchema& schema) {
  if (schema.task == Task::classify) {
    object[prefix + "accuracy"] = score.accuracy();
    object[prefix + "log_loss"] = score.log_loss();
    return;
  }
  const std::vector<double> rmses = rmses_of(score, schema);
  double sum = 0;
  for (const double rmse : rmses) sum += rmse;
  object[prefix + "rmse"] = sum / static_cast<double>(rmses.size());
  if (rmses.size() > 1) object[prefix + "rmse_by_target"] = rmses;
}

Confusion confusion_of(const ArtmapScore& score, const TableSchema& schema) {
  const std::vector<std::size_t> place = class_places(schema);
  Confusion confusion{listed_classes(schema)};
  for (const auto& [classes, count] : score.confusion) {
    // The first row of all has no prediction.
    if (classes.second != Examples::no_class)
      confusion.cells.push_back({place[classes.first], place[classes.second], count});
  }
  return confusion;
}

}  // namespace equirun::cli
