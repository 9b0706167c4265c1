#include "lib/data/table/binding.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "lib/base/ascii.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/io/records.hpp"

namespace equirun::table {
namespace {

using Role = TableColumn::Role;

std::size_t count_role(const TableSchema& schema, Role role) {
  return std::ranges::count(schema.columns, role, &TableColumn::role);
}

/// Which columns a table without names has, besides the features.
struct Shape {
  bool targets;
  bool ignored;

  [[nodiscard]] bool has(Role role) const {
    return role == Role::feature || (role == Role::target ? targets : ignored);
  }
  [[nodiscard]] std::size_t width(const TableSchema& schema) const {
    return std::ranges::count_if(schema.columns, [&](const TableColumn& column) { return has(column.role); });
  }
};

constexpr std::array<Shape, 4> shapes{{{true, true}, {true, false}, {false, true}, {false, false}}};

class Binder {
 public:
  Binder(const TableSchema& schema, const Heading& heading, Targets need, io::Warnings& warnings)
      : schema_(schema),
        heading_(heading),
        warnings_(warnings),
        needs_targets_(need == Targets::needed),
        prefers_targets_(need == Targets::likely),
        binding_(schema.columns.size()),
        taken_(heading.names.size()) {}

  void place_targets(const std::vector<std::string>& targets) {
    if (targets.empty()) return;
    targets_placed_ = true;
    if (targets == std::vector<std::string>{"none"}) {
      if (needs_targets_) fail("is needed with its targets, so " OPTION("targets") " cannot be none");
      return;
    }
    const std::size_t expected = count_role(schema_, Role::target);
    if (targets.size() != expected)
      fail(OPTION("targets") " gives {} columns, but the model has {}", targets.size(), expected);
    auto given = targets.begin();
    for (std::size_t index = 0; index < binding_.size(); ++index) {
      if (schema_.columns[index].role != Role::target) continue;
      const std::size_t column = io::find_column(heading_.names, *given++, OPTION("targets"), heading_.path);
      if (taken_[column]) fail(OPTION("targets") " has {} twice", io::excerpt(heading_.names[column]));
      take(index, column);
    }
  }

  void match_names() {
    for (const bool exact : {true, false}) {
      const auto key = [&](const std::string& name) { return exact ? name : io::folded(name); };
      // Columns of one name are paired in their order.
      std::multimap<std::string, std::size_t> free;
      for (const std::size_t column : free_columns()) free.emplace(key(heading_.names[column]), column);
      for (std::size_t index = 0; index < binding_.size(); ++index) {
        const std::string name = key(schema_.columns[index].name);
        const auto found = free.lower_bound(name);
        if (binding_[index] || found == free.end() || found->first != name) continue;
        take(index, found->second);
        if (targets_placed_ && schema_.columns[index].role == Role::target) binding_[index].reset();
        free.erase(found);
      }
    }
    const bool some_targets = needs_targets_ || binds_targets(schema_, binding_);
    for (std::size_t index = 0; index < binding_.size(); ++index) {
      const TableColumn& column = schema_.columns[index];
      if (binding_[index] || !Shape{some_targets, false}.has(column.role)) continue;
      fail("lacks the {} {}; its columns are {}", column.role == Role::target ? "target" : "feature",
           io::excerpt(column.name), io::column_list(heading_.names));
    }
    std::vector<std::string> extra;
    for (const std::size_t column : free_columns()) extra.push_back(heading_.names[column]);
    if (!extra.empty())
      warnings_.add({heading_.path},
                    "left out columns that the model does not have: " + io::column_list(extra), false);
  }

  void match_positions() {
    const std::vector<std::size_t> free = free_columns();
    const Shape shape = choose_shape(free.size());
    auto column = free.begin();
    for (std::size_t index = 0; index < binding_.size(); ++index) {
      const Role role = schema_.columns[index].role;
      if (!shape.has(role)) continue;
      if (role != Role::target || !targets_placed_) take(index, *column);
      ++column;
    }
  }

  Binding finish() {
    for (std::size_t index = 0; index < binding_.size(); ++index) {
      if (schema_.columns[index].role == Role::ignored) binding_[index].reset();
    }
    return std::move(binding_);
  }

 private:
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) const {
    io::reject_at({heading_.path}, message, std::forward<Args>(args)...);
  }

  void take(std::size_t index, std::size_t column) {
    binding_[index] = column;
    taken_[column] = true;
  }

  [[nodiscard]] std::vector<std::size_t> free_columns() const {
    std::vector<std::size_t> free;
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      if (!taken_[column]) free.push_back(column);
    }
    return free;
  }

  [[nodiscard]] Shape choose_shape(std::size_t width) const {
    const bool elsewhere = width < taken_.size();
    std::vector<Shape> fitting;
    for (const Shape shape : shapes) {
      const bool allowed = shape.targets ? !elsewhere : targets_placed_ || !needs_targets_;
      if (allowed && shape.width(schema_) == width) fitting.push_back(shape);
    }
    if (fitting.empty()) {
      const std::size_t ignored = count_role(schema_, Role::ignored);
      fail("has {} columns ({}), but the model needs {} for its features and {}{} for its targets{}",
           taken_.size(), heading_.description, count_role(schema_, Role::feature),
           needs_targets_ ? "" : "perhaps ", count_role(schema_, Role::target),
           ignored == 0 ? "" : fmt::format(", and may have {} that it ignores", ignored));
    }
    if (targets_placed_ || fitting.front().targets == fitting.back().targets) return fitting.back();
    if (!prefers_targets_) {
      fail("has {} columns, so it lacks either the model's targets or its ignored columns; give " OPTION(
               "targets") " their columns, or give " OPTION("targets=none"),
           width);
    }
    warnings_.add({heading_.path}, "taken to lack the ignored columns, and not the targets");
    return fitting.front();
  }

  const TableSchema& schema_;
  const Heading& heading_;
  io::Warnings& warnings_;
  bool needs_targets_;
  bool prefers_targets_;
  bool targets_placed_ = false;  ///< The user said where the targets are, or that there are none.
  Binding binding_;
  std::vector<bool> taken_;
};

}  // namespace

TableSchema outline_schema(const Heading& heading, const TableRoles& roles) {
  TableSchema schema{.named = heading.named};
  for (const std::string& name : heading.names) schema.columns.push_back({.name = name});
  const auto find = [&](const std::string& name, std::string_view option) -> TableColumn& {
    return schema.columns[io::find_column(heading.names, name, option, heading.path)];
  };
  for (const std::string& name : roles.ignore) find(name, OPTION("ignore")).role = Role::ignored;
  for (const std::string& name : roles.targets) {
    TableColumn& column = find(name, OPTION("targets"));
    if (column.role == Role::ignored)
      io::reject_at({heading.path}, "column {} is given to both " OPTION("targets") " and " OPTION("ignore"),
                    column_text(column));
    column.role = Role::target;
  }
  if (roles.targets.empty()) {
    TableColumn& column = heading.sparse ? schema.columns.front() : schema.columns.back();
    if (column.role == Role::ignored) {
      io::reject_at({heading.path},
                    "column {} is ignored, so it cannot be the target; give " OPTION("targets"),
                    column_text(column));
    }
    column.role = Role::target;
  }
  if (count_role(schema, Role::feature) == 0) {
    io::reject_at({heading.path}, "has no column left to learn from; it was read as {}, with the columns {}",
                  heading.description, io::column_list(heading.names));
  }
  return schema;
}

Binding bind(const TableSchema& schema, const Heading& heading, Targets need,
             const std::vector<std::string>& targets, io::Warnings& warnings) {
  Binder binder(schema, heading, need, warnings);
  binder.place_targets(targets);
  if (heading.named && (schema.named || heading.sparse)) {
    binder.match_names();
  } else {
    binder.match_positions();
  }
  return binder.finish();
}

bool binds_targets(const TableSchema& schema, const Binding& binding) {
  for (std::size_t index = 0; index < binding.size(); ++index) {
    if (binding[index] && schema.columns[index].role == Role::target) return true;
  }
  return false;
}

bool is_usual_width(const TableSchema& schema, std::size_t width) {
  return std::ranges::any_of(shapes, [&](Shape shape) { return shape.width(schema) == width; });
}

std::string column_text(const TableColumn& column) {
  return std::ranges::all_of(column.name, io::is_digit) ? column.name : io::excerpt(column.name);
}

}  // namespace equirun::table
