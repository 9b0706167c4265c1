#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/table/labels.hpp"
#include "lib/data/table/limits.hpp"
#include "lib/data/table/schema_text.hpp"

namespace equirun::table {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t schema_version = 1;
// In the order of their enumerators.
constexpr std::array<std::string_view, 2> task_names{"classify", "regress"};
constexpr std::array<std::string_view, 3> role_names{"feature", "target", "ignored"};

void expect(bool condition, std::string_view fault) {
  require(condition, "the table's schema is damaged: {}", fault);
}

template <class Enum>
Enum enum_from(const Json& value, std::span<const std::string_view> names) {
  const auto name = value.get<std::string>();
  const auto found = std::ranges::find(names, name);
  expect(found != names.end(), io::excerpt(name) + " is unknown");
  return static_cast<Enum>(found - names.begin());
}

std::uint64_t count_from(const Json& value) {
  expect(value.is_number_unsigned(), "a count is not a whole number");
  return value.get<std::uint64_t>();
}

TableColumn column_from(const Json& json) {
  TableColumn column{.name = json.at("name").get<std::string>(),
                     .role = enum_from<TableColumn::Role>(json.at("role"), role_names),
                     .categories = json.at("categories").get<std::vector<std::string>>(),
                     .missing = count_from(json.at("missing"))};
  const auto means = json.at("means").get<std::vector<double>>();
  const auto scales = json.at("scales").get<std::vector<double>>();
  expect(means.size() == scales.size(), "a column has more means or more scales");
  for (std::size_t index = 0; index < means.size(); ++index)
    column.scalings.push_back({means[index], scales[index]});
  return column;
}

bool are_distinct(const std::vector<std::string>& labels) {
  return index_labels(labels).size() == labels.size();
}

}  // namespace

std::string schema_to_json(const TableSchema& schema) {
  Json columns = Json::array();
  for (const TableColumn& column : schema.columns) {
    std::vector<double> means;
    std::vector<double> scales;
    for (const Scaling scaling : column.scalings) {
      means.push_back(scaling.mean);
      scales.push_back(scaling.scale);
    }
    columns.push_back({{"name", column.name},
                       {"role", role_names.at(static_cast<std::size_t>(column.role))},
                       {"categories", column.categories},
                       {"means", means},
                       {"scales", scales},
                       {"missing", column.missing}});
  }
  const Json json{{"version", schema_version},
                  {"named", schema.named},
                  {"task", task_names.at(static_cast<std::size_t>(schema.task))},
                  {"columns", std::move(columns)},
                  {"classes", schema.classes},
                  {"scaled_rows", schema.scaled_rows}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

TableSchema schema_from_json(std::string_view text) {
  TableSchema schema;
  try {
    const Json json = Json::parse(text);
    const std::uint64_t version = count_from(json.at("version"));
    require(version == schema_version, "the table's schema has version {}, which needs a newer equirun",
            version);
    schema.named = json.at("named").get<bool>();
    schema.task = enum_from<Task>(json.at("task"), task_names);
    for (const Json& column : json.at("columns").get_ref<const Json::array_t&>())
      schema.columns.push_back(column_from(column));
    schema.classes = json.at("classes").get<std::vector<std::string>>();
    schema.scaled_rows = count_from(json.at("scaled_rows"));
  } catch (const Json::exception& error) {
    expect(false, io::printable(std::string_view(error.what()).substr(0, 200)));
  }
  check_schema(schema);
  return schema;
}

void check_schema(const TableSchema& schema) {
  const bool classifies = schema.task == Task::classify;
  std::size_t features = 0;
  std::size_t targets = 0;
  for (const TableColumn& column : schema.columns) {
    const bool feature = column.role == TableColumn::Role::feature;
    const bool target = column.role == TableColumn::Role::target;
    const std::size_t scalings = feature                 ? std::max<std::size_t>(column.categories.size(), 1)
                                 : target && !classifies ? 1
                                                         : 0;
    const bool sound =
        !column.name.empty() && column.scalings.size() == scalings &&
        (feature || column.categories.empty()) && are_distinct(column.categories) &&
        std::ranges::all_of(column.scalings, [](Scaling scaling) {
          return std::isfinite(scaling.mean) && std::isfinite(scaling.scale) && scaling.scale > 0;
        });
    if (!sound) expect(false, "the column " + io::excerpt(column.name) + " has wrong categories or scalings");
    features += feature ? scalings : 0;
    targets += target ? 1 : 0;
  }
  expect(schema.columns.size() <= max_columns, "it has too many columns");
  expect(features > 0 && features <= max_features, "it has no features, or too many");
  expect(classifies ? targets == 1 : targets > 0, "its targets do not suit its task");
  expect(schema.classes.size() <= (classifies ? max_classes : 0) && are_distinct(schema.classes),
         "it has too many classes, or one twice");
}

}  // namespace equirun::table

namespace equirun {

std::vector<std::string> TableSchema::feature_names() const {
  std::vector<std::string> names;
  for (const TableColumn& column : columns) {
    if (column.role != TableColumn::Role::feature) continue;
    if (column.categories.empty()) names.push_back(column.name);
    for (const std::string& category : column.categories) names.push_back(column.name + '=' + category);
  }
  return names;
}

std::vector<Scaling> TableSchema::feature_scalings() const {
  std::vector<Scaling> scalings;
  for (const TableColumn& column : columns) {
    if (column.role == TableColumn::Role::feature)
      scalings.insert(scalings.end(), column.scalings.begin(), column.scalings.end());
  }
  return scalings;
}

std::vector<TableColumn> TableSchema::targets() const {
  std::vector<TableColumn> found;
  for (const TableColumn& column : columns) {
    if (column.role == TableColumn::Role::target) found.push_back(column);
  }
  return found;
}

std::vector<std::uint32_t> TableSchema::class_order() const {
  return table::label_order(classes);
}

}  // namespace equirun
