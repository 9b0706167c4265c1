#include <algorithm>
#include <cmath>
#include <equirun/held_table.hpp>

#include "lib/base/stop.hpp"
#include "lib/data/table/encoder.hpp"
#include "lib/data/table/limits.hpp"
#include "lib/data/table/survey.hpp"

namespace equirun {
namespace table {
namespace {

void check_sizes(const HeldTable& table) {
  const std::size_t numbers = std::visit([](auto values) { return values.size(); }, table.features);
  require(numbers == table.rows * table.width && table.targets.size() == table.rows * table.target_count &&
              (table.classes.empty() || table.classes.size() == table.rows) &&
              (table.categories.empty() || table.categories.rbegin()->first < table.width),
          "the parts of the table do not all fit its {} rows and {} columns", table.rows, table.width);
  require(table.classes.empty() || std::ranges::max(table.classes) < table.labels.size(),
          "a class of the table is not among its {} labels", table.labels.size());
}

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
        io::reject_at({io::held_input, row.line}, "has {}, but numbers must lie within ±{}", value,
                      max_number);
      row.cells[first + column] = {value};
    }
  };
  for (row.line = 1; row.line <= table.rows; ++row.line) {
    if (row.line % 256 == 0) check_stop();
    std::visit([&](auto features) { fill(features, 0, table.width); }, table.features);
    fill(table.targets, table.width, table.target_count);
    for (const auto& [column, cells] : categories) {
      const double index = row.cells[column].number;
      if (index < 0 || index >= static_cast<double>(cells.size()))
        io::reject_at({io::held_input, row.line}, "has category {} in a column of {}", index, cells.size());
      row.cells[column] = cells[static_cast<std::size_t>(index)];
    }
    visit(row);
  }
}

Binding bind_in_order(const TableSchema& schema, const HeldTable& table) {
  check_sizes(table);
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
  Survey survey(schema, types, {.path = io::held_input}, binding);
  for_each_held_row(table, [&](const Row& row) { survey.add(row); });
  survey.conclude(schema, schema.task, warnings);
}

}  // namespace
}  // namespace table

TableSchema survey_table(const HeldTable& table, const HeldTable& sample,
                         const std::vector<std::string>& names, const HostContext& context) {
  const StopScope stoppable(context);
  io::Warnings warnings;
  TableSchema schema{.named = !names.empty(),
                     .task = table.target_count == 0 ? Task::classify : Task::regress};
  for (std::size_t index = 0; index < table.width + std::max<std::size_t>(table.target_count, 1); ++index) {
    const bool named = index < names.size() && !names[index].empty();
    schema.columns.push_back({named ? names[index] : std::to_string(index + 1),
                              index < table.width ? TableColumn::Role::feature : TableColumn::Role::target});
  }
  table::survey_columns(schema, sample, table::bind_in_order(schema, sample), warnings);
  if (table.target_count != 0 && sample.target_count == 0) {
    table::Binding targets = table::bind_in_order(schema, table);
    std::fill_n(targets.begin(), table.width, std::nullopt);
    table::survey_columns(schema, table, targets, warnings);
  }
  warnings.report(context.warn);
  return schema;
}

void encode_table(const HeldTable& table, TableSchema schema, std::size_t most,
                  const std::function<void(Examples)>& take, const HostContext& context) {
  const StopScope stoppable(context);
  table::Encoder encoder(schema, table::bind_in_order(schema, table), io::held_input, false);
  table::for_each_held_row(table, [&](const table::Row& row) {
    encoder.add(row);
    if (encoder.size() < most && row.line < table.rows) return;
    Examples batch = encoder.take();
    if (!table.classes.empty() && schema.task == Task::classify)
      std::ranges::copy(table.classes.first(row.line).last(batch.size()), batch.classes.begin());
    take(std::move(batch));
  });
  io::Warnings warnings;
  encoder.report(warnings);
  warnings.report(context.warn);
}

}  // namespace equirun
