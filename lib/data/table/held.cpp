#include "lib/data/table/held.hpp"

#include <algorithm>

#include "lib/base/stop.hpp"
#include "lib/data/table/encoder.hpp"
#include "lib/data/table/limits.hpp"
#include "lib/data/table/survey.hpp"

namespace equirun::table {
namespace {

constexpr const char* held_name = "X";

/// Calls `visit` with each row: its features, and then any targets.
template <class Visit>
void for_each_held_row(const HeldTable& table, const Visit& visit) {
  std::map<std::size_t, std::vector<Cell>> categories;
  for (const auto& [column, names] : table.categories) {
    for (const std::string& name : names) categories[column].push_back(parse_cell(name));
  }
  Row row{std::vector<Cell>(table.width + table.target_count)};
  const auto fill = [&](auto values, std::size_t first, std::size_t count) {
    for (std::size_t column = 0; column < count; ++column) {
      const double value = values[(row.line - 1) * count + column];
      if (!(std::abs(value) <= max_number))
        io::reject_at({held_name, row.line}, "has {}, but numbers must lie within ±{}", value, max_number);
      row.cells[first + column] = {value};
    }
  };
  for (row.line = 1; row.line <= table.rows; ++row.line) {
    if (row.line % 256 == 0) check_stop();
    std::visit([&](auto features) { fill(features, 0, table.width); }, table.features);
    fill(table.targets, table.width, table.target_count);
    for (const auto& [column, cells] : categories)
      row.cells.at(column) = cells.at(static_cast<std::size_t>(row.cells.at(column).number));
    visit(row);
  }
}

Binding bind_in_order(const TableSchema& schema, const HeldTable& table) {
  Binding binding(schema.columns.size());
  std::size_t features = 0;
  std::size_t targets = 0;
  for (std::size_t index = 0; index < binding.size(); ++index) {
    const TableColumn::Role role = schema.columns[index].role;
    if (role == TableColumn::Role::feature) binding[index] = features++;
    if (role == TableColumn::Role::target && table.target_count != 0)
      binding[index] = table.width + targets++;
  }
  require(features == table.width, "the rows have {} features, and the model {}", table.width, features);
  require(targets == table.target_count, "the rows have {} targets, and the model {}", table.target_count,
          targets);
  return binding;
}

void survey_columns(TableSchema& schema, const HeldTable& table, const Binding& binding,
                    io::Warnings& warnings) {
  std::vector types(binding.size(), Heading::Type::number);
  for (const auto& [column, names] : table.categories) types.at(column) = Heading::Type::category;
  Survey survey(schema, types, {.path = held_name}, binding);
  for_each_held_row(table, [&](const Row& row) { survey.add(row); });
  survey.conclude(schema, schema.task, warnings);
}

}  // namespace

TableSchema survey_held(const HeldTable& table, const HeldTable& sample,
                        const std::vector<std::string>& names, io::Warnings& warnings) {
  TableSchema schema{.named = !names.empty(),
                     .task = table.target_count == 0 ? Task::classify : Task::regress};
  for (std::size_t index = 0; index < table.width + std::max<std::size_t>(table.target_count, 1); ++index) {
    const bool named = index < names.size() && !names[index].empty();
    schema.columns.push_back({named ? names[index] : std::to_string(index + 1),
                              index < table.width ? TableColumn::Role::feature : TableColumn::Role::target});
  }
  survey_columns(schema, sample, bind_in_order(schema, sample), warnings);
  if (table.target_count != 0 && sample.target_count == 0) {
    Binding targets = bind_in_order(schema, table);
    std::fill_n(targets.begin(), table.width, std::nullopt);
    survey_columns(schema, table, targets, warnings);
  }
  return schema;
}

void encode_held(const HeldTable& table, TableSchema schema, std::size_t most,
                 const std::function<void(Examples)>& take, io::Warnings& warnings) {
  Encoder encoder(schema, bind_in_order(schema, table), held_name, false);
  for_each_held_row(table, [&](const Row& row) {
    encoder.add(row);
    if (encoder.size() == most || row.line == table.rows) take(encoder.take());
  });
  encoder.report(warnings);
}

}  // namespace equirun::table
