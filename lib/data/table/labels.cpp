#include "lib/data/table/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "lib/data/io/normal_form.hpp"
#include "lib/data/table/binding.hpp"

namespace equirun::table {

std::string_view label_of(const Cell& cell, std::string& scratch) {
  if (!cell.is_number()) return cell.text.empty() ? "?" : cell.text;
  scratch.clear();
  fmt::format_to(std::back_inserter(scratch), "{}", cell.number + 0.0);  // The sum turns -0 into 0.
  return scratch;
}

std::vector<std::uint32_t> label_order(std::span<const std::string> labels) {
  std::vector<Cell> cells;
  cells.reserve(labels.size());
  for (const std::string& label : labels) cells.push_back(parse_cell(label));
  const bool by_value = std::ranges::all_of(cells, &Cell::is_number);
  // Sorted in NFC, so that a file with decomposed accents gives its features in the same order.
  std::vector<std::string> composed(labels.size());
  std::ranges::transform(labels, composed.begin(), io::composed);
  std::vector<std::uint32_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return by_value ? cells[a].number < cells[b].number
                    : std::tie(composed[a], labels[a]) < std::tie(composed[b], labels[b]);
  });
  return order;
}

LabelMap<std::uint32_t> index_labels(std::span<const std::string> labels) {
  LabelMap<std::uint32_t> indices;
  for (std::uint32_t index = 0; index < labels.size(); ++index) indices.emplace(labels[index], index);
  return indices;
}

void warn_of_lookalikes(std::span<const std::string> labels, const TableColumn& column, io::Place place,
                        io::Warnings& warnings) {
  LabelMap<const std::string*> seen;
  for (const std::string& label : labels) {
    if (label.size() == 1) continue;  // As codes, a and A are meant to differ.
    std::string likeness = io::folded(label);
    if (likeness.ends_with('.')) likeness.pop_back();
    const auto [first, added] = seen.emplace(std::move(likeness), &label);
    if (added) continue;
    return warnings.add(
        place, fmt::format("column {} has both {} and {}, which count as different", column_text(column),
                           io::excerpt(*first->second), io::excerpt(label)));
  }
}

}  // namespace equirun::table
