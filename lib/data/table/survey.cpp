#include "lib/data/table/survey.hpp"

#include <algorithm>

#include "lib/data/table/limits.hpp"

namespace equirun::table {

Survey::Survey(const TableSchema& outline, const std::vector<Heading::Type>& types, const Heading& heading,
               const Binding& binding)
    : path_(heading.path) {
  std::size_t features = 0;
  for (std::size_t index = 0; index < binding.size(); ++index) {
    if (!binding[index]) continue;
    const std::size_t column = *binding[index];
    const bool declared = types[index] == Heading::Type::undeclared && !heading.types.empty();
    const Heading::Type type = declared ? heading.types[column] : types[index];
    entries_.push_back({index, column, {outline.columns[index], type, path_, column == 0}});
    features += outline.columns[index].role == TableColumn::Role::feature ? 1 : 0;
  }
  if (features > max_features)
    io::reject_at({path_}, "has {} features; the limit is {}", features, max_features);
}

void Survey::add(const Row& row) {
  ++rows_;
  for (Entry& entry : entries_) {
    if (entry.survey.add(row.cells[entry.column], row.line) && ++categories_ > max_features)
      reject_size(row.line);
  }
}

void Survey::conclude(TableSchema& schema, std::optional<Task> task, io::Warnings& warnings) const {
  if (rows_ == 0) io::reject_at({path_}, "has no rows");
  std::size_t features = 0;
  for (const auto& [index, column, survey] : entries_) {
    if (survey.column().role == TableColumn::Role::feature) {
      schema.columns[index] =
          survey.is_categorical() ? survey.as_categories(warnings) : survey.as_numbers(warnings);
      features += schema.columns[index].scalings.size();
      schema.scaled_rows = rows_;
    } else {
      if (survey.is_empty())
        io::reject_at({path_}, "the target, column {}, has no values; check " OPTION("targets"),
                      column_text(survey.column()));
      schema.task = choose_task(task);
      schema.columns[index] =
          schema.task == Task::classify ? survey.as_classes(warnings) : survey.as_numbers(warnings);
    }
  }
  if (features > max_features) reject_size(0);
}

Task Survey::choose_task(std::optional<Task> given) const {
  const auto is_target = [](const Entry& entry) {
    return entry.survey.column().role == TableColumn::Role::target;
  };
  if (std::ranges::count_if(entries_, is_target) > 1) {
    if (given == Task::classify)
      io::reject_at({path_}, "several targets can only be regressed; give " OPTION("targets") " one column");
    return Task::regress;
  }
  if (given) return *given;
  return std::ranges::find_if(entries_, is_target)->survey.holds_classes() ? Task::classify : Task::regress;
}

void Survey::reject_size(std::uint64_t line) const {
  const ColumnSurvey& largest = std::ranges::max_element(entries_, {}, [](const Entry& entry) {
                                  return entry.survey.label_count();
                                })->survey;
  io::reject_at({path_, line},
                "has more than the limit of {0} features, with one for each category; column {1} has {2} or "
                "more, so try " OPTION("ignore={1}"),
                max_features, column_text(largest.column()), largest.label_count());
}

}  // namespace equirun::table
