// The forms of `equirun report`: text, JSON, a page, Markdown and CSV.
#include <equirun/outputs.hpp>
#include <equirun/study.hpp>
#include <equirun/version.hpp>
#include <filesystem>

#include "lib/base/ascii.hpp"
#include "lib/base/option_builder.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/report/csv.hpp"
#include "lib/report/page.hpp"
#include "lib/study/sheets.hpp"

namespace equirun::study {
std::span<const EmbeddedFile> page_files();
}

namespace equirun::bench {

namespace {

using Json = report::Json;

struct Forms {
  const Comparison& comparison;
  const Changes* changes;  ///< Null without a baseline.

  [[nodiscard]] std::size_t regressions() const;
  /// Sentences on the digests, the failures and the baseline.
  [[nodiscard]] std::vector<std::string> summary() const;
  [[nodiscard]] Json json() const;
  [[nodiscard]] Report page() const;
  [[nodiscard]] std::string markdown() const;
  /// A row for each device, case and size.
  [[nodiscard]] std::string csv() const;
};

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

std::size_t Forms::regressions() const {
  return changes != nullptr ? std::ranges::count_if(changes->changes, &Change::is_regression) : 0;
}

std::vector<std::string> Forms::summary() const {
  std::vector lines{digest_summary(comparison)};
  for (const Entry& entry : comparison.entries) {
    if (!entry.device->passed()) lines.push_back(entry.label + " failed.");
  }
  if (changes == nullptr) return lines;
  lines.push_back(fmt::format("{} in {} held against the baseline.",
                              counted(regressions(), "regression", "regressions"),
                              counted(changes->changes.size(), "case", "cases")));
  for (const std::string& label : changes->unmatched) lines.push_back(label + " is not in the baseline.");
  for (const std::string& label : changes->vanished) lines.push_back(label + " is only in the baseline.");
  return lines;
}

Json Forms::json() const {
  Json object{{"version", version()},
              {"suite", comparison.suite},
              {"devices", Json::array()},
              {"disagreements", Json::array()}};
  for (const Entry& entry : comparison.entries) {
    const Results& from = entry.file->results;
    Json device{{"label", entry.label},
                {"passed", entry.device->passed()},
                {"version", from.version},
                {"date", from.date},
                {"processor", from.processor}};
    device.update(to_json(*entry.device));
    for (std::size_t at = 0; at < entry.device->cases.size(); ++at) {
      const std::optional<double> speed_up = comparison.speed_up(entry, entry.device->cases[at]);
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
  const auto median = [](const CaseResult* of) {
    return of != nullptr && of->seconds ? Json(of->seconds->median) : Json();
  };
  for (const Change& change : changes->changes) {
    object["changes"].push_back({{"device", change.label},
                                 {"name", change.before->name},
                                 {"size", change.before->size},
                                 {"verdict", verdict_name(change.verdict)},
                                 {"before", median(change.before)},
                                 {"now", median(change.after)},
                                 {"allowed", change.allowed}});
  }
  return object;
}

Report Forms::page() const {
  Json data = json();
  data["summary"] = summary();
  for (const Sheet& sheet : comparison_sheets(comparison, changes))
    data["sheets"].push_back(sheet_json(sheet));
  for (std::size_t at = 0; at < comparison.entries.size(); ++at) {
    const DeviceResult& device = *comparison.entries[at].device;
    data["devices"][at]["sheets"] =
        Json::array({sheet_json(kernel_sheet(device, 0.01)), sheet_json(case_sheet(device))});
  }
  data["headline"] = Json::array();
  for (const CaseResult* each : comparison.headline_cases(comparison.entries))
    data["headline"].push_back({{"name", each->name}, {"size", each->size}});
  return report::make_page("equirun bench", study::page_files(), data);
}

std::string Forms::markdown() const {
  std::string text = fmt::format("# equirun bench, suite {}\n\n", comparison.suite);
  for (const std::string& line : summary()) text += "- " + markdown_text(line) + '\n';
  for (const Sheet& sheet : comparison_sheets(comparison, changes)) text += markdown_of(sheet, sheet.title);
  for (const Entry& entry : comparison.entries) {
    const Sheet kernels = kernel_sheet(*entry.device, 0.1);
    if (!kernels.empty()) text += markdown_of(kernels, "Kernels on " + entry.label);
  }
  return text;
}

std::string Forms::csv() const {
  constexpr std::array device_columns{"label",  "name",  "backend",       "platform",
                                      "driver", "shape", "compute_units", "version"};
  constexpr std::array case_columns{"workload", "size", "amount", "unit", "digest", "speed_up"};
  constexpr std::array time_columns{"median", "kernel", "transfer", "compile"};
  std::string text = fmt::format("suite,{},tuning,case,{},{}_seconds,spread,baseline,status,error\n",
                                 fmt::join(device_columns, ","), fmt::join(case_columns, ","),
                                 fmt::join(time_columns, "_seconds,"));
  const Json all = json();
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
  return text;
}

std::string ending_of(const std::string& path) {
  std::string ending = io::to_lower(std::filesystem::path(path).extension().string());
  require(ending == ".html" || ending == ".htm" || ending == ".csv" || ending == ".md",
          OPTION("output") " takes a name that ends in .html, .csv or .md, not {}", io::excerpt(path));
  return ending;
}

std::vector<ResultsFile> read_all(const std::vector<std::string>& paths) {
  std::vector<ResultsFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back({path, read_results(path)});
  return files;
}

}  // namespace

}  // namespace equirun::bench

namespace equirun {

OptionList options_of(BenchReportOptions& options) {
  OptionBuilder add("Options");
  add.texts("baseline", "F.json", options.baseline,
            "Earlier results. A case that is now slower or fails is a regression");
  add.number("tolerance", options.tolerance, "The slowing to allow besides the measured noise, as a share",
             {0, 5, false, true});
  add.group = "Output";
  add.texts("output", "FILE", options.output,
            "A page, a table or Markdown: .html, .csv or .md; may be repeated");
  return add.list;
}

BenchReport bench_report(const std::vector<std::string>& paths, const BenchReportOptions& options) {
  using namespace bench;
  validate_ranges(options);
  require(!paths.empty(), "a report needs a file of results");
  std::ranges::for_each(options.output, ending_of);
  std::vector<std::string> inputs = paths;
  inputs.insert(inputs.end(), options.baseline.begin(), options.baseline.end());
  check_outputs(options.output, inputs);

  const std::vector<ResultsFile> files = read_all(paths);
  const std::vector<ResultsFile> old_files = read_all(options.baseline);
  const Comparison comparison(files);
  std::optional<Changes> changes;
  if (!old_files.empty()) changes = changes_since(Comparison(old_files), comparison, options.tolerance);
  const Forms forms{comparison, changes ? &*changes : nullptr};
  Report page = forms.page();
  for (const std::string& path : options.output) {
    const std::string ending = ending_of(path);
    store::OutputFile file(path);
    file.write(ending == ".csv" ? forms.csv() : ending == ".md" ? forms.markdown() : page.html);
    file.commit();
  }

  report::Writer out;
  out.json = forms.json();
  for (const std::string& line : forms.summary()) out.print("{}\n", io::printable(line));
  for (const Sheet& sheet : comparison_sheets(comparison, forms.changes)) {
    const bool urgent = sheet.name == "failures" || sheet.name == "digests" || sheet.name == "changes";
    if (options.output.empty() || urgent) out.text += sheet.text();
  }
  return {out.summary(), std::move(page), forms.regressions()};
}

}  // namespace equirun
