#include "tools/equirun/artmap/model_report.hpp"

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"

namespace equirun::cli {

namespace {

using Role = TableColumn::Role;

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

std::size_t target_categories(const ArtmapModel& model) {
  std::size_t total = 0;
  for (const ArtmapMember& member : model.members) total += member.targets.size();
  return total;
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

}  // namespace

std::vector<std::string> listed_classes(const TableSchema& schema) {
  std::vector<std::string> labels;
  for (const std::uint32_t index : schema.class_order()) labels.push_back(schema.classes[index]);
  return labels;
}

std::vector<std::size_t> class_places(const TableSchema& schema) {
  const std::vector<std::uint32_t> order = schema.class_order();
  std::vector<std::size_t> places(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) places[order[place]] = place;
  return places;
}

void print_artmap(const StoredArtmap& stored) {
  const ArtmapModel& model = stored.model;
  const ArtmapOptions& options = model.options;
  print_columns(stored);
  fmt::print("{:<12}{} of {}, from {}{}\n", "Model", counted(model.categories(), "category", "categories"),
             counted(model.features, "feature", "features"), counted(model.rows, "row", "rows"),
             options.members == 1
                 ? ""
                 : fmt::format(", in {} members by {}", options.members, to_string(options.ensemble_by)));
  if (model.targets != 0)
    fmt::print("{:<12}{}\n", "ARTb", counted(target_categories(model), "category", "categories"));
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
  if (model.task() == Task::regress) {
    object["settings"]["target_width"] = options.target_width;
    object["target_categories"] = target_categories(model);
  }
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
  if (model.classes != 0) object["classes"] = listed_classes(stored.schema);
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
  std::vector<std::vector<std::string>> table{{"class", "rows", "categories"}};
  for (const std::uint32_t index : stored.schema.class_order()) {
    table.push_back({io::printable(stored.schema.classes[index]), grouped(rows[index] / times_learnt),
                     grouped(categories[index])});
  }
  fmt::print("\n");
  print_table("lrr", table);
}

}  // namespace equirun::cli
