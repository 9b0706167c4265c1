// Checks, comparisons, benchmarks and tuning, over the cases of every workload. docs/bench.md is the guide.
#pragma once

#include <cstdint>
#include <equirun/report.hpp>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// The first words of the workloads' command lines, such as "lda".
std::vector<std::string> workload_commands();

/// Of any workload's model or index. `top` is the number of words to list for each topic.
Summary describe_file(const std::string& path, std::size_t top);

/// Each device, whether it keeps the same bits, and why a back end has none.
Summary describe_devices();

/// Those that `where.device` names. If that is empty or "all", each device under each of its back ends,
/// less those that fail the probe of their arithmetic, with a warning. The studies below report on those too.
std::vector<ChosenDevice> every_device(const ContextOptions& where);

using TakeText = std::function<void(const std::string&)>;

struct StudyHooks {
  /// Gets the report for people piece by piece, as the work goes on.
  std::function<void(const Message&)> print = [](const Message& /*text*/) {};
  /// Runs `work`, and hands the lines that it sends to `receive`. The command does that in a subprocess, so that a
  /// driver which crashes or hangs only causes a DeviceError. `work` may be silent for `seconds` longer than usual.
  std::function<void(const std::function<void(const TakeText& send)>& work, const TakeText& receive,
                     double seconds)>
      isolate = [](const auto& work, const TakeText& receive, double /*seconds*/) { work(receive); };
};

struct StudyResult {
  std::string json;  ///< One object.
  bool passed = false;
  std::string failure;  ///< Empty unless no device could do any of the work.
};

/// Runs self_test on every_device(where), a CPU in both shapes unless `where` names one.
StudyResult check_devices(const ContextOptions& where, const StudyHooks& hooks = {});

/// Runs the self-test's cases in each context. The devices must give the same bits, and the reference nearly the same.
StudyResult compare_cases(std::span<const Context> contexts, const StudyHooks& hooks = {});

enum class CaseSize { small, medium, large };

struct BenchOptions {
  bool quick = false;
  std::vector<std::string> only;
  std::optional<CaseSize> size;
  std::optional<std::uint16_t> repeats;
  bool untuned = false;
  std::string output;
  std::string label;
  bool profile = false;
};

/// Times the cases on every_device(where), and checks the digest of each run.
StudyResult bench_devices(const ContextOptions& where, const BenchOptions& options,
                          const StudyHooks& hooks = {});

struct TuneOptions {
  double budget = 300;
  std::vector<std::string> only;
  bool reset = false;
};

/// Searches for the fastest settings of every_device(where), and saves them for all later runs.
StudyResult tune_devices(const ContextOptions& where, const TuneOptions& options,
                         const StudyHooks& hooks = {});

struct BenchReportOptions {
  std::vector<std::string> baseline;
  double tolerance = 0.1;
  std::vector<std::string> output;
};

struct BenchReport {
  Summary summary;  ///< If there are outputs, its text has only the tables of what went wrong or changed.
  Report page;
  std::size_t regressions = 0;
};

/// Sets files that bench_devices saved side by side, and writes the outputs. Throws InputError for a bad file.
BenchReport bench_report(const std::vector<std::string>& paths, const BenchReportOptions& options = {});

OptionList options_of(BenchOptions& options);
OptionList options_of(TuneOptions& options);
OptionList options_of(BenchReportOptions& options);

}  // namespace equirun
#pragma GCC visibility pop
