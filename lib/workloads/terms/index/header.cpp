#include "lib/workloads/terms/index/header.hpp"

#include <equirun/version.hpp>

namespace equirun::terms {
namespace {

/// Calls visit(key, text) for each, so that writing and reading cannot drift apart.
template <class AnySettings, class Visit>
void for_each_column(AnySettings& settings, const Visit& visit) {
  visit("text_column", settings.text_column);
  visit("id_column", settings.id_column);
  visit("time_column", settings.time_column);
  for (std::size_t column = 0; column < settings.kept_columns.size(); ++column)
    visit(column_key(column), settings.kept_columns[column]);
}

}  // namespace

std::string column_key(std::size_t column) {
  return fmt::format("column_{}", column);
}

std::map<std::string, std::string> metadata_of(const Settings& settings, const IndexSummary& summary) {
  std::map<std::string, std::string> metadata{{"equirun_version", std::string(version())},
                                              {"input", settings.from_folder ? "folder" : "file"},
                                              {"timezone", settings.zone.name()},
                                              {"time_format", std::string(name_of(settings.time_format))},
                                              {"deduplicate", settings.deduplicate ? "yes" : "no"},
                                              {"terms", std::to_string(summary.terms)}};
  for_each_column(settings, [&](const std::string& key, const std::string& name) { metadata[key] = name; });
  if (summary.first_time && summary.last_time) {
    metadata["first_time"] = std::to_string(*summary.first_time);
    metadata["last_time"] = std::to_string(*summary.last_time);
  }
  return metadata;
}

Settings read_settings(const store::TensorFile& file) {
  Settings settings{.from_folder = file.text("input") == "folder",
                    .zone = io::TimeZone(file.text("timezone")),
                    .time_format = io::time_format_named(file.text("time_format")),
                    .deduplicate = file.text("deduplicate") == "yes",
                    .names = file.lines("dictionary")};
  while (file.has(column_key(settings.kept_columns.size()))) settings.kept_columns.emplace_back();
  for_each_column(settings, [&](const std::string& key, std::string& name) { name = file.text(key); });
  return settings;
}

void read_totals(const store::TensorFile& file, IndexSummary& summary) {
  file.read_number("terms", summary.terms);
  if (file.has("first_time")) {
    file.read_number("first_time", summary.first_time.emplace());
    file.read_number("last_time", summary.last_time.emplace());
  }
}

}  // namespace equirun::terms
