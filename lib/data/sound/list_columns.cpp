#include "lib/data/sound/list_columns.hpp"

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/data/sound/set_builder.hpp"

namespace equirun::audio {
namespace {

// The likeliest first.
constexpr std::string_view path_names =
    "path filepath file filename wav wavfile wavpath audio audiofile audiopath";
constexpr std::string_view label_names = "label word keyword class category target command text transcript";
constexpr std::string_view start_names = "start starttime starts startsec startseconds begin onset";
constexpr std::string_view end_names = "end endtime ends endsec endseconds stop";

/// Start (s) and start_s both give starts.
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if (io::is_alphanumeric(c)) letters += io::to_lower(c);
  }
  return letters;
}

std::optional<std::size_t> find_named(const Row& header, std::string_view names) {
  for (std::string_view name = io::take_token(names); !name.empty(); name = io::take_token(names)) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      if (letters_of(header[column]) == name) return column;
    }
  }
  return std::nullopt;
}

ListColumns columns_by_name(const Row& header, std::size_t path, io::Place place, io::Warnings& warnings) {
  ListColumns columns{path, find_named(header, label_names), find_named(header, start_names),
                      find_named(header, end_names)};
  if (columns.start.has_value() != columns.end.has_value()) {
    io::reject_at(place, "has the column {}, but none called {}",
                  io::excerpt(header[columns.start ? *columns.start : *columns.end]),
                  columns.start ? "end" : "start");
  }
  for (std::size_t column = 0; column < header.size(); ++column) {
    const std::string name = letters_of(header[column]);
    if (column != path && column != columns.label && column != columns.start && column != columns.end &&
        !header[column].empty() && find_named({header[column]}, "label path start end")) {
      io::reject_at(place, "has two columns called {}", io::excerpt(header[column]));
    }
    if (!columns.start && (name.starts_with("start") || name.starts_with("offset"))) {
      warnings.add(place, fmt::format("the column {} is not used; times are in seconds, under start and end",
                                      io::excerpt(header[column])));
    }
  }
  if (!columns.label && header.size() > (columns.start ? 3 : 1))
    warnings.add(place, "has no column called label, so the recordings have no labels");
  return columns;
}

ListColumns columns_by_order(std::span<const Row> rows, std::size_t path) {
  std::vector<std::size_t> others;
  std::vector<bool> times;
  for (std::size_t column = 0; others.size() < 3; ++column) {
    std::size_t present = 0;
    std::size_t filled = 0;
    std::size_t numbers = 0;
    for (const Row& row : rows) {
      if (column >= row.size()) continue;
      ++present;
      filled += row[column].empty() ? 0 : 1;
      numbers += parse_seconds(row[column]) ? 1 : 0;
    }
    if (present == 0) break;
    if (column == path || filled == 0) continue;
    others.push_back(column);
    times.push_back(2 * numbers >= filled);
  }
  ListColumns columns{path};
  const auto times_at = [&](std::size_t index) {
    if (index + 1 >= others.size() || !times[index] || !times[index + 1]) return false;
    columns.start = others[index];
    columns.end = others[index + 1];
    return true;
  };
  const std::size_t label = !times_at(1) && times_at(0) ? 2 : 0;
  if (label < others.size()) columns.label = others[label];
  return columns;
}

}  // namespace

bool has_column_name(const Row& row) {
  return find_named(row, path_names) || find_named(row, label_names);
}

ListColumns choose_columns(const Row& header, std::span<const Row> rows, std::optional<std::size_t> path,
                           io::Place place, io::Warnings& warnings) {
  const std::optional<std::size_t> named_path = find_named(header, path_names);
  if (named_path || (path && has_column_name(header)))
    return columns_by_name(header, named_path ? *named_path : *path, place, warnings);
  if (!path && !header.empty()) {
    io::reject_at(place, "has no column called path; its columns are {}",
                  io::excerpt_list(header.size(), 20, [&](std::size_t index) { return header[index]; }));
  }

  const ListColumns columns = columns_by_order(rows, path.value_or(0));
  const std::size_t used = 1 + (columns.label ? 1 : 0) + (columns.start ? 2 : 0);
  const auto has_more = [&](const Row& row) {
    return row.size() - std::count(row.begin(), row.end(), std::string_view()) > used;
  };
  if (!header.empty() || std::any_of(rows.begin(), rows.end(), has_more)) {
    std::string guess = fmt::format("column {} is taken as the path", columns.path + 1);
    if (columns.label) guess += fmt::format(", {} as the label", *columns.label + 1);
    if (columns.start)
      guess += fmt::format(", {} and {} as start and end", *columns.start + 1, *columns.end + 1);
    warnings.add(place, guess + "; a header of path, label, start and end would settle it");
  }
  return columns;
}

}  // namespace equirun::audio
