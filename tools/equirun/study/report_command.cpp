#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include <equirun/outputs.hpp>
#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/interrupt.hpp"
#include "tools/equirun/cli/shared_flags.hpp"
#include "tools/equirun/study/report_files.hpp"

namespace equirun::cli {

namespace {

auto writer_for(const std::string& path) {
  const std::string ending = io::to_lower(std::filesystem::path(path).extension().string());
  if (ending == ".csv") return &BenchReport::write_csv;
  if (ending == ".md") return &BenchReport::write_markdown;
  require(ending == ".html" || ending == ".htm", "-o takes a name that ends in .html, .csv or .md, not {}",
          io::excerpt(path));
  return &BenchReport::write_html;
}

std::vector<bench::ResultsFile> read_all(const std::vector<std::string>& paths) {
  std::vector<bench::ResultsFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back({path, bench::read_results(path)});
  return files;
}

class ReportCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("report", "Set the results of 'equirun bench' from any machines side by side",
                       "equirun report laptop.json server.json -o report.html", chosen);
    flags.repeated("RESULTS", "", "Files from 'equirun bench'",
                   [this](const std::string& word) { inputs_.push_back(word); });
    flags.repeated("--baseline", "F.json",
                   "Earlier results. A case that is now slower or fails gives status 1",
                   [this](const std::string& word) { baselines_.push_back(word); });
    flags.number("--tolerance",
                 fmt::format("The slowing to allow besides the measured noise (default: {})", tolerance_),
                 tolerance_);
    flags.section("Output").repeated("-o,--output", "FILE",
                                     "A page, a table or Markdown: .html, .csv or .md; may be repeated",
                                     [this](const std::string& word) { outputs_.push_back(word); });
    add_console_flags(flags, console_);
  }

  ExitStatus run() override {
    require(tolerance_ >= 0 && tolerance_ < 5, "--tolerance is a share, such as 0.1 for 10%, not {}",
            tolerance_);
    std::ranges::for_each(outputs_, writer_for);
    std::vector<std::string> all_inputs = inputs_;
    all_inputs.insert(all_inputs.end(), baselines_.begin(), baselines_.end());
    check_outputs(outputs_, all_inputs);

    const std::vector<bench::ResultsFile> files = read_all(inputs_);
    const std::vector<bench::ResultsFile> old_files = read_all(baselines_);
    const bench::Comparison comparison(files);
    std::optional<bench::Changes> changes;
    if (!old_files.empty())
      changes = bench::changes_since(bench::Comparison(old_files), comparison, tolerance_);
    const BenchReport report{comparison, changes ? &*changes : nullptr};
    {
      const DeferInterrupts deferred;
      for (const std::string& path : outputs_) (report.*writer_for(path))(path);
    }

    if (console_.json) {
      print_json(report.to_json());
    } else {
      for (const std::string& line : report.summary()) fmt::print("{}\n", io::printable(line));
      for (const Sheet& sheet : comparison_sheets(comparison, report.changes)) {
        const bool urgent = sheet.name == "failures" || sheet.name == "digests" || sheet.name == "changes";
        if (outputs_.empty() || urgent) sheet.print();
      }
    }
    return report.regressions() == 0 ? exit_done : exit_mismatch;
  }

 private:
  Console console_;
  std::vector<std::string> inputs_;
  std::vector<std::string> baselines_;
  std::vector<std::string> outputs_;
  double tolerance_ = 0.1;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace equirun::cli
