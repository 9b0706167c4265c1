#include "lib/data/table/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

/// Whether `text` has the form of a number, though a double may not hold it.
bool is_numeral(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double unused = 0;
  const char* const end = text.data() + text.size();
  return !text.empty() && io::is_digit(text.back()) && std::from_chars(text.data(), end, unused).ptr == end;
}

bool has_negative_exponent(std::string_view numeral) {
  return numeral.find('-', 1) != std::string_view::npos;
}

}  // namespace

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return io::equal_ignoring_case(text, word); });
}

bool Cell::is_missing() const {
  return !is_number() && is_one_of(text, {"", "?", "NA", "N/A", "#N/A", "<NA>", "n.a.", "NaN", "-NaN", "null",
                                          "None", "nil", "missing", "\\N", "-", "--", "–", "—", "."});
}

bool Cell::overflows() const {
  if (is_number()) return false;
  const std::string_view magnitude = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  return is_one_of(magnitude, {"inf", "infinity", "∞"}) || is_numeral(text);
}

Cell parse_cell(std::string_view text) {
  if (const std::optional<double> number = io::parse_number(text)) {
    if (std::abs(*number) <= max_number) return {*number, text};
  } else if (has_negative_exponent(text) && is_numeral(text)) {
    return {0, text};  // Too small for a double.
  }
  return {.text = text};
}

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
  // Or else a file that keeps its accents apart would give the features in another order.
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

}  // namespace equirun::table
