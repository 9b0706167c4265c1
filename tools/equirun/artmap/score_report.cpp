#include "tools/equirun/artmap/score_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"
#include "tools/equirun/artmap/model_report.hpp"

namespace equirun::cli {

namespace {

using TextTable = std::vector<std::vector<std::string>>;

std::vector<double> rmses_of(const ArtmapScore& score, const TableSchema& schema) {
  std::vector<double> rmses;
  for (const TableColumn& target : schema.targets())
    rmses.push_back(score.rmse(rmses.size()) * target.scalings[0].scale);
  return rmses;
}

void print_commonest_mistakes(const Scored& scored, const TableSchema& schema) {
  std::vector<std::pair<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t>> mistakes;
  for (const auto& entry : scored.score.confusion) {
    if (entry.first.first != entry.first.second && entry.first.second != Examples::no_class)
      mistakes.emplace_back(entry);
  }
  if (mistakes.empty()) return;
  std::ranges::stable_sort(mistakes, std::greater(), [](const auto& entry) { return entry.second; });
  mistakes.resize(std::min<std::size_t>(mistakes.size(), 10));
  TextTable rows{{"true", "predicted", "rows"}};
  for (const auto& [classes, count] : mistakes) {
    rows.push_back({io::printable(schema.classes[classes.first]),
                    io::printable(schema.classes[classes.second]), grouped(count)});
  }
  fmt::print("\n{}, the commonest mistakes:\n", scored.name);
  print_table("llr", rows);
}

}  // namespace

void print_scores(const std::vector<const Scored*>& scores, const TableSchema& schema) {
  TextTable rows{{"", "rows"}};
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
  if (schema.classes.size() > most_classes) return print_commonest_mistakes(scored, schema);
  const std::vector<std::string> labels = listed_classes(schema);
  const auto matrix = confusion_matrix(scored.score, schema);
  TextTable rows{{""}};
  for (std::size_t truth = 0; truth < labels.size(); ++truth) {
    const std::string label = io::printable(labels[truth]);
    rows[0].push_back(label);
    rows.push_back({label});
    for (const std::uint64_t count : matrix[truth]) rows.back().push_back(count == 0 ? "." : grouped(count));
  }
  fmt::print("\n{}, true class by predicted class:\n", scored.name);
  print_table("l" + std::string(labels.size(), 'r'), rows);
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

std::vector<std::vector<std::uint64_t>> confusion_matrix(const ArtmapScore& score,
                                                         const TableSchema& schema) {
  const std::vector<std::size_t> place = class_places(schema);
  std::vector matrix(place.size(), std::vector<std::uint64_t>(place.size()));
  for (const auto& [classes, count] : score.confusion) {
    // The first row of all has no prediction.
    if (classes.second != Examples::no_class) matrix[place[classes.first]][place[classes.second]] = count;
  }
  return matrix;
}

}  // namespace equirun::cli
