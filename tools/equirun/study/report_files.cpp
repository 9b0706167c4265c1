#include "tools/equirun/study/report_files.hpp"

#include <fmt/format.h>

#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/report/csv.hpp"
#include "lib/report/page.hpp"
#include "lib/study/page/files.hpp"

namespace equirun::cli {

namespace {

Json sheet_json(const Sheet& sheet) {
  return {{"name", sheet.name},
          {"title", sheet.title},
          {"note", sheet.note},
          {"alignment", sheet.alignment},
          {"rows", sheet.rows}};
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : io::printable(text)) {
    if (std::string_view("\\`*_[]<>|&#~").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string markdown_of(const Sheet& sheet, std::string_view title) {
  std::string text =
      fmt::format("\n## {}\n\n{}", markdown_text(title), sheet.note.empty() ? "" : sheet.note + "\n\n");
  for (const auto& row : sheet.rows) {
    for (const std::string& cell : row) text += "| " + markdown_text(cell) + ' ';
    text += "|\n";
    if (&row != &sheet.rows.front()) continue;
    for (const char side : sheet.alignment) text += side == 'r' ? "| ---: " : "| --- ";
    text += "|\n";
  }
  return text;
}

void write_text(const std::string& path, std::string_view text) {
  store::OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace

std::size_t BenchReport::regressions() const {
  return changes != nullptr ? std::ranges::count_if(changes->changes, &bench::Change::is_regression) : 0;
}

std::vector<std::string> BenchReport::summary() const {
  std::vector lines{digest_summary(comparison)};
  for (const bench::Entrant& entrant : comparison.entrants) {
    if (!entrant.device->passed()) lines.push_back(entrant.label + " failed.");
  }
  if (changes == nullptr) return lines;
  lines.push_back(fmt::format("{} in {} held against the baseline.",
                              counted(regressions(), "regression", "regressions"),
                              counted(changes->changes.size(), "case", "cases")));
  for (const std::string& label : changes->unmatched) lines.push_back(label + " is not in the baseline.");
  for (const std::string& label : changes->vanished) lines.push_back(label + " is only in the baseline.");
  return lines;
}

Json BenchReport::to_json() const {
  Json object{{"version", version()},
              {"suite", comparison.suite},
              {"devices", Json::array()},
              {"disagreements", Json::array()}};
  for (const bench::Entrant& entrant : comparison.entrants) {
    const bench::Results& from = entrant.file->results;
    Json device{{"label", entrant.label},
                {"passed", entrant.device->passed()},
                {"version", from.version},
                {"date", from.date},
                {"processor", from.processor}};
    device.update(bench::to_json(*entrant.device));
    for (std::size_t at = 0; at < entrant.device->cases.size(); ++at) {
      const std::optional<double> speed_up = comparison.speed_up(entrant, entrant.device->cases[at]);
      device["cases"][at]["speed_up"] = speed_up ? Json(*speed_up) : Json();
    }
    object["devices"].push_back(device);
  }
  for (const auto& [of, labels_by_digest] : comparison.disagreements())
    object["disagreements"].push_back(
        {{"name", of->name}, {"size", of->size}, {"digests", labels_by_digest}});
  if (changes == nullptr) return object;
  object.update(
      {{"regressions", regressions()}, {"unmatched", changes->unmatched}, {"vanished", changes->vanished}});
  const auto median = [](const bench::CaseResult* of) {
    return of != nullptr && of->seconds ? Json(of->seconds->median) : Json();
  };
  for (const bench::Change& change : changes->changes) {
    object["changes"].push_back({{"device", change.label},
                                 {"name", change.before->name},
                                 {"size", change.before->size},
                                 {"verdict", to_string(change.verdict)},
                                 {"before", median(change.before)},
                                 {"now", median(change.after)},
                                 {"allowed", change.allowed}});
  }
  return object;
}

void BenchReport::write_html(const std::string& path) const {
  Json data = to_json();
  data["summary"] = summary();
  for (const Sheet& sheet : comparison_sheets(comparison, changes))
    data["sheets"].push_back(sheet_json(sheet));
  for (std::size_t at = 0; at < comparison.entrants.size(); ++at) {
    const bench::DeviceResult& device = *comparison.entrants[at].device;
    data["devices"][at]["sheets"] =
        Json::array({sheet_json(kernel_sheet(device, 0.01)), sheet_json(case_sheet(device))});
  }
  data["headline"] = Json::array();
  for (const bench::CaseResult* each : comparison.headline_cases(comparison.entrants))
    data["headline"].push_back({{"name", each->name}, {"size", each->size}});
  write_page(path, "equirun bench", bench_page_files(), data);
}

void BenchReport::write_markdown(const std::string& path) const {
  std::string text = fmt::format("# equirun bench, suite {}\n\n", comparison.suite);
  for (const std::string& line : summary()) text += "- " + markdown_text(line) + '\n';
  for (const Sheet& sheet : comparison_sheets(comparison, changes)) text += markdown_of(sheet, sheet.title);
  for (const bench::Entrant& entrant : comparison.entrants) {
    const Sheet kernels = kernel_sheet(*entrant.device, 0.1);
    if (!kernels.empty()) text += markdown_of(kernels, "Kernels on " + entrant.label);
  }
  write_text(path, text);
}

void BenchReport::write_csv(const std::string& path) const {
  constexpr std::array device_columns{"label",  "name",  "backend",       "platform",
                                      "driver", "shape", "compute_units", "version"};
  constexpr std::array case_columns{"workload", "size", "amount", "unit", "digest", "speed_up"};
  constexpr std::array time_columns{"median", "kernel", "transfer", "compile"};
  std::string text = fmt::format("suite,{},tuning,case,{},{}_seconds,spread,baseline,status,error\n",
                                 fmt::join(device_columns, ","), fmt::join(case_columns, ","),
                                 fmt::join(time_columns, "_seconds,"));
  const Json all = to_json();
  for (const Json& device : all["devices"]) {
    Json rows = device["cases"];
    if (const std::string error = device["error"]; !error.empty()) rows.push_back({{"error", error}});
    for (Json& row : rows) {
      std::vector<Json> cells{all["suite"]};
      for (const char* column : device_columns) cells.push_back(device[column]);
      cells.emplace_back(settings_text(device["tuning"].get<TunedSettings>()));
      cells.push_back(row["name"]);
      for (const char* column : case_columns) cells.push_back(row[column]);
      for (const char* column : time_columns) cells.push_back(row["seconds"][column]);
      cells.push_back(row["seconds"]["spread"]);
      Json& verdict = cells.emplace_back();
      for (const Json& change : all.value("changes", Json::array())) {
        if (change["device"] == device["label"] && change["name"] == row["name"] &&
            change["size"] == row["size"])
          verdict = change["verdict"];
      }
      cells.emplace_back(row["speed_up"].is_null() ? "failed" : "ok");
      cells.push_back(row["error"]);
      for (const Json& cell : cells) {
        text += cell.is_string() ? report::csv_cell(cell.get<std::string>())
                : cell.is_null() ? ""
                                 : cell.dump();
        text += &cell == &cells.back() ? '\n' : ',';
      }
    }
  }
  write_text(path, text);
}

}  // namespace equirun::cli
