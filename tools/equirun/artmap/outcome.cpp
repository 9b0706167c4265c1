#include "tools/equirun/artmap/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"
#include "tools/equirun/artmap/page/page.hpp"

namespace equirun::cli {

namespace {

using TextTable = std::vector<std::vector<std::string>>;
using Role = TableColumn::Role;

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", grouped(count), count == 1 ? one : many);
}

std::string column_names(const TableSchema& schema, const std::function<bool(const TableColumn&)>& wanted) {
  std::vector<std::string_view> names;
  for (const TableColumn& column : schema.columns) {
    if (wanted(column)) names.emplace_back(column.name);
  }
  constexpr std::size_t most = 8;
  if (names.empty()) return "";
  const std::string_view noun = names.size() == 1 ? "column" : "columns";
  if (schema.named)
    return fmt::format("{} {}", noun,
                       io::excerpt_list(names.size(), most, [&](std::size_t index) { return names[index]; }));
  const std::string more = names.size() > most ? fmt::format(" and {} more", names.size() - most) : "";
  names.resize(std::min(names.size(), most));
  return fmt::format("{} {}{}", noun, fmt::join(names, ", "), more);
}

void print_columns(const StoredArtmap& stored) {
  const TableSchema& schema = stored.schema;
  const auto line = [&](std::string_view title, const std::function<bool(const TableColumn&)>& wanted,
                        const std::string& remark) {
    if (const std::string names = column_names(schema, wanted); !names.empty())
      fmt::print("{:<12}{}{}\n", title, names, remark);
  };
  line(
      "Target", [](const TableColumn& column) { return column.role == Role::target; },
      schema.task == Task::classify ? ": classify, " + counted(schema.classes.size(), "class", "classes")
                                    : ": regress");
  line(
      "Numbers",
      [](const TableColumn& column) { return column.role == Role::feature && column.categories.empty(); },
      "");
  line(
      "Categorical",
      [](const TableColumn& column) { return column.role == Role::feature && !column.categories.empty(); },
      "");
  line(
      "Ignored", [](const TableColumn& column) { return column.role == Role::ignored; }, "");
}

std::vector<double> rmses_of(const ArtmapScore& score, const TableSchema& schema) {
  std::vector<double> rmses;
  for (const TableColumn& target : schema.targets())
    rmses.push_back(score.rmse(rmses.size()) * target.scalings[0].scale);
  return rmses;
}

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

void print_confusion(const Scored& scored, const TableSchema& schema) {
  constexpr std::size_t most_classes = 26;
  if (schema.classes.size() > most_classes) return print_commonest_mistakes(scored, schema);
  const std::vector<std::uint32_t> order = schema.class_order();
  const auto matrix = confusion_matrix(scored.score, schema);
  TextTable rows{{""}};
  for (std::size_t truth = 0; truth < order.size(); ++truth) {
    const std::string label = io::printable(schema.classes[order[truth]]);
    rows[0].push_back(label);
    rows.push_back({label});
    for (const std::uint64_t count : matrix[truth]) rows.back().push_back(count == 0 ? "." : grouped(count));
  }
  fmt::print("\n{}, true class by predicted class:\n", scored.name);
  print_table("l" + std::string(order.size(), 'r'), rows);
}

const ArtmapOutcome& outcome_of(const Result& result) {
  return dynamic_cast<const ArtmapOutcome&>(result);
}

}  // namespace

void print_artmap(const StoredArtmap& stored) {
  const ArtmapModel& model = stored.model;
  const ArtmapOptions& options = model.options;
  print_columns(stored);
  fmt::print("{:<12}{} of {}, from {}{}\n", "Model", counted(model.categories(), "category", "categories"),
             counted(model.features, "feature", "features"), counted(model.rows, "row", "rows"),
             options.members == 1
                 ? ""
                 : fmt::format(", in {} members by {}", options.members, to_string(options.ensemble_by)));
  fmt::print("{:<12}--width {} --lambda {} --pmin {} --variance {}{}{}\n", "Settings", options.width,
             options.lambda, options.min_probability, to_string(options.variance),
             model.targets == 0 ? "" : fmt::format(" --target-width {}", options.target_width),
             options.max_categories == ArtmapOptions::category_limit
                 ? ""
                 : fmt::format(" --max-categories {}", options.max_categories));
}

void add_artmap(Json& object, const StoredArtmap& stored) {
  const ArtmapModel& model = stored.model;
  const ArtmapOptions& options = model.options;
  object.update({{"task", model.task() == Task::classify ? "classify" : "regress"},
                 {"rows", model.rows},
                 {"features", model.features},
                 {"categories", model.categories()},
                 {"members", options.members},
                 {"ensemble_by", to_string(options.ensemble_by)},
                 {"settings",
                  {{"width", options.width},
                   {"lambda", options.lambda},
                   {"min_probability", options.min_probability},
                   {"variance", to_string(options.variance)},
                   {"max_categories", options.max_categories}}},
                 {"header", stored.schema.named}});
  if (model.task() == Task::regress) object["settings"]["target_width"] = options.target_width;
  for (const TableColumn& column : stored.schema.columns) {
    const bool categorical =
        !column.categories.empty() || (column.role == Role::target && model.task() == Task::classify);
    Json entry{{"name", column.name},
               {"role", column.role == Role::feature  ? "feature"
                        : column.role == Role::target ? "target"
                                                      : "ignored"}};
    if (column.role != Role::ignored)
      entry.update({{"type", categorical ? "categorical" : "number"}, {"missing", column.missing}});
    object["columns"].push_back(entry);
  }
  for (const std::uint32_t index : stored.schema.class_order())
    object["classes"].push_back(stored.schema.classes[index]);
}

void print_classes(const StoredArtmap& stored) {
  if (stored.model.task() != Task::classify) return;
  std::vector<std::uint64_t> rows(stored.model.classes);
  std::vector<std::uint64_t> categories(stored.model.classes);
  for (const ArtmapMember& member : stored.model.members) {
    for (const MapEntry& entry : member.map_field) {
      rows[entry.outcome] += entry.count;
      ++categories[entry.outcome];
    }
  }
  const ArtmapOptions& options = stored.model.options;
  const std::uint64_t times_learnt = options.ensemble_by == EnsembleBy::orders ? options.members : 1;
  TextTable table{{"class", "rows", "categories"}};
  for (const std::uint32_t index : stored.schema.class_order()) {
    table.push_back({io::printable(stored.schema.classes[index]), grouped(rows[index] / times_learnt),
                     grouped(categories[index])});
  }
  fmt::print("\n");
  print_table("lrr", table);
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
  const std::vector<std::uint32_t> order = schema.class_order();
  std::vector<std::size_t> place(order.size());
  for (std::size_t index = 0; index < order.size(); ++index) place[order[index]] = index;
  std::vector matrix(order.size(), std::vector<std::uint64_t>(order.size()));
  for (const auto& [classes, count] : score.confusion) {
    // The first row of all has no prediction.
    if (classes.second != Examples::no_class) matrix[place[classes.first]][place[classes.second]] = count;
  }
  return matrix;
}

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
    if (new_rows != 0) add_score(object, "prequential_", history->scored.score, labels);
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
    object["classes"].clear();
    for (const std::uint32_t index : labels.class_order()) object["classes"].push_back(labels.classes[index]);
    object["confusion"] = confusion_matrix(scores().back()->score, labels);
  }
}

void ArtmapOutcome::print() const {
  fmt::print("{:<12}{}: {}; {} {}\n", "Table",
             table_path == "-" ? "standard input" : io::printable(table_path), table_description,
             counted(history ? new_rows : predictions->rows(), "row", "rows"),
             history ? "learnt" : "predicted");
  print_artmap(stored);
  if (searched) fmt::print("{:<12}chosen by --search, on the training rows\n", "");
  if (scores().empty()) return;
  print_scores(scores(), labels);
  if (labels.task == Task::classify) print_confusion(*scores().back(), labels);
}

void ArtmapOutcome::write_files() const {
  if (predictions) predictions->commit();
  if (!report_path.empty())
    write_artmap_page(report_path, page_data(*this).dump(-1, ' ', false, Json::error_handler_t::replace));
  // Last, so that an update that fails can be run again without learning its rows twice.
  if (!model_path.empty()) save_artmap(stored, model_path);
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
  if (scores().empty()) return std::abs(predictions->mean_strength() - that.predictions->mean_strength());
  const ArtmapScore& own = scores().back()->score;
  const ArtmapScore& theirs = that.scores().back()->score;
  // Both are on a scale of 1: the RMSE is in the target's standard deviations.
  return std::abs(labels.task == Task::classify ? own.accuracy() - theirs.accuracy()
                                                : own.rmse(0) - theirs.rmse(0));
}

}  // namespace equirun::cli
