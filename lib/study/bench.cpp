// `equirun bench`: each chosen case on each device, going on after a failure.
#include <equirun/outputs.hpp>
#include <filesystem>

#include "lib/base/option_builder.hpp"
#include "lib/base/stop.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/report/writer.hpp"
#include "lib/study/measure.hpp"
#include "lib/study/sheets.hpp"

namespace equirun {

namespace {

class BenchRun {
 public:
  BenchRun(const ContextOptions& where, const BenchOptions& options, const StudyHooks& hooks)
      : where_(where), options_(options), hooks_(hooks) {
    for (const bench::TimedCase* each : bench::find_cases(options.only)) {
      for (const CaseSize size : bench::all_sizes) {
        if (options.size ? size == options.size : !options.quick || size != CaseSize::large)
          plan_.emplace_back(each, size);
      }
    }
  }

  /// Adds the limits and the cases to `device`. After a failure, the device is opened anew for the next case.
  void run_on(bench::DeviceResult& device) const {
    constexpr unsigned most_failures_in_a_row = 6;
    unsigned failures = 0;
    const auto receive = [&](const std::string& line) {
      const auto message = report::Json::parse(line);
      if (message.contains("limits")) {
        device.limits = bench::from_json<bench::Limits>(message["limits"]);
        device.tuning = message["tuning"].get<TunedSettings>();
      } else {
        device.cases.push_back(bench::from_json<bench::CaseResult>(message));
        failures = 0;
      }
      report_progress(where_.host, {"case", device.cases.size(), plan_.size()});
    };
    while (device.cases.size() < plan_.size() && device.error.empty()) {
      try {
        hooks_.isolate([&](const TakeText& send) { measure_rest(device, send); }, receive, 0);
      } catch (const Error& error) {
        check_stop();
        if (!device.limits || device.cases.size() == plan_.size()) {
          device.error = error.what();
          return;
        }
        const auto& [each, size] = plan_[device.cases.size()];
        device.cases.emplace_back(bench::describe(*each, size)).error = error.what();
        if (++failures == most_failures_in_a_row)
          device.error = fmt::format("it was given up after {} cases in a row had failed", failures);
      }
    }
  }

 private:
  /// Measures and sends what `so_far` lacks.
  void measure_rest(const bench::DeviceResult& so_far, const TakeText& send) const {
    DeviceOptions opening = bench::options_for(so_far, where_);
    opening.profile = true;
    if (so_far.limits || options_.untuned) opening.tuning = so_far.tuning;
    Device device(so_far.id, opening);
    const bench::Limits limits = so_far.limits ? *so_far.limits : bench::measure_limits(device);
    send(report::json_text({{"limits", bench::to_json(limits)}, {"tuning", device.tuning()}}));
    bench::Repeats repeats = options_.quick ? bench::Repeats{.seconds = 0.3} : bench::Repeats{};
    if (options_.repeats) repeats = {*options_.repeats, *options_.repeats};
    for (const auto& [each, size] : std::span(plan_).subspan(so_far.cases.size()))
      send(report::json_text(bench::to_json(bench::measure(device, *each, size, repeats, limits))));
  }

  const ContextOptions& where_;
  const BenchOptions& options_;
  const StudyHooks& hooks_;
  std::vector<std::pair<const bench::TimedCase*, CaseSize>> plan_;
};

/// A file is replaced after each device, so that an interrupted run keeps those that were done. A pipe cannot be.
void save_results(const bench::Results& results, const std::string& path, bool is_whole) {
  if (!is_whole && std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) return;
  store::OutputFile file(path);
  file.write(report::json_text(bench::to_json(results)) + '\n');
  file.commit();
}

std::string results_text(const bench::DeviceResult& device, bool every_kernel) {
  using namespace bench;
  std::string text =
      fmt::format("{}\nDriver  {}, {}\n", device_heading(device), device.platform, device.driver);
  if (device.limits)
    text +=
        fmt::format("Tuning  {}\nLimits  {}\n", settings_text(device.tuning), limits_text(*device.limits));
  return text + case_sheet(device).text() + kernel_sheet(device, every_kernel ? 0 : 0.1).text() +
         ending_text(device.error);
}

/// Why no case ran on any device, or nothing if one did.
std::string total_failure(const bench::Results& results) {
  for (const bench::DeviceResult& device : results.devices) {
    if (!std::ranges::all_of(device.cases, &std::string::empty, &bench::CaseResult::digest)) return {};
  }
  const bench::DeviceResult& first = results.devices.front();
  const std::string& error = first.cases.empty() ? first.error : first.cases.front().error;
  return "no device could run a case: " + error.substr(0, error.find('\n'));
}

}  // namespace

OptionList options_of(BenchOptions& options) {
  OptionBuilder add("Options");
  add.toggle("quick", options.quick, "Leave out the large size, and repeat less");
  add.texts("only", "A,B", options.only, "Workloads or cases, such as lda or sort (default: all)");
  add.choice("size", options.size, {"small", "medium", "large"}, "Only that size (default: each)");
  add.number("repeats", options.repeats, "Timed runs of each (default: 5 to 31, as fit in a second)", {1});
  add.toggle("untuned", options.untuned, "Pass over the settings that 'equirun tune' saved");
  add.group = "Output";
  add.text("output", "F.json", options.output, "Save the results, for 'equirun report'");
  add.text("label", "TEXT", options.label, "Their name in reports (default: the device's)");
  add.toggle("profile", options.profile, "List every kernel, and not just those that take a tenth of a case");
  return add.list;
}

StudyResult bench_devices(const ContextOptions& where, const BenchOptions& options, const StudyHooks& hooks) {
  const StopScope stoppable(where.host);
  validate_ranges(options);
  check_outputs({options.output}, {});
  const BenchRun run(where, options, hooks);
  bench::Results results = bench::start_results();
  results.label = options.label;
  const std::vector<bench::DeviceResult> devices = bench::devices_to_time(where, hooks);
  for (const bench::DeviceResult& device : devices) {
    run.run_on(results.devices.emplace_back(device));
    if (!options.output.empty()) save_results(results, options.output, &device == &devices.back());
    hooks.print(results_text(results.devices.back(), options.profile));
  }
  return {report::json_text(bench::to_json(results)),
          std::ranges::all_of(results.devices, &bench::DeviceResult::passed), total_failure(results)};
}

}  // namespace equirun
