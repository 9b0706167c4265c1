#include <equirun/table.hpp>

#include "lib/data/table/cell.hpp"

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
