#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include <equirun/outputs.hpp>
#include "lib/base/diagnostics.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/study/limits.hpp"
#include "lib/study/measure.hpp"
#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/study/sheets.hpp"
#include "tools/equirun/study/subprocess.hpp"

namespace equirun::cli {

namespace {

class BenchCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("bench", "Time every workload on every device, checking each digest",
                                 "equirun bench --quick -o results.json", chosen);
    flags.toggle("--quick", "Leave out the large size, and repeat less", quick_);
    flags.repeated("--only", "A,B", "Workloads or cases, such as lda or sort (default: all)",
                   [this](const std::string& word) { add_listed(word, only_); });
    flags.choice("--size", {"small", "medium", "large"}, "Only that size (default: each)",
                 [this](const std::string& word) { size_ = word; });
    flags.number("--repeats", "Timed runs of each (default: 5 to 31, as fit in a second)", repeats_);
    flags.toggle("--untuned", "Pass over the settings that 'equirun tune' saved", untuned_);
    Flags output = flags.section("Output");
    output.text("-o,--output", "F.json", "Save the results, for 'equirun report'", path_);
    output.text("--label", "TEXT", "Their name in reports (default: the device's)", label_);
    output.toggle("--profile", "List every kernel, and not just those that take a tenth of a case", profile_);
    add_console_flags(flags, console_);
    add_device_flags(flags, choice_, console_, "all");
    add_patience_flag(flags, patience_seconds_);
  }

  ExitStatus run() override {
    require(repeats_.value_or(1) > 0, "--repeats must be at least 1");
    check_outputs({path_}, {});
    for (const bench::Case* each : bench::find_cases(only_)) {
      for (const bench::Size size : bench::all_sizes) {
        if (size_.empty() ? !quick_ || size != bench::Size::large : size_ == to_string(size))
          plan_.emplace_back(each, size);
      }
    }
    if (untuned_) choice_.options.tuning.emplace();
    choice_.options.profile = true;

    bench::Results results = bench::start_results();
    results.label = label_;
    const std::vector<bench::DeviceResult> devices = list_apart(choice_, patience_seconds_);
    for (const bench::DeviceResult& device : devices) {
      run_on(results.devices.emplace_back(device));
      if (!path_.empty()) save(results, results.devices.size() == devices.size());
      if (!console_.json) print(results.devices.back());
    }
    if (console_.json) print_json(bench::to_json(results));
    return status_of(results);
  }

 private:
  [[nodiscard]] bench::Repeats repeats() const {
    if (repeats_) return {*repeats_, *repeats_};
    return quick_ ? bench::Repeats{.seconds = 0.3} : bench::Repeats{};
  }

  /// Goes on from what `so_far` lacks.
  void work(const bench::DeviceResult& so_far, const Messages& send) const {
    DeviceOptions options = options_for(so_far, choice_.options);
    if (so_far.limits) options.tuning = so_far.tuning;
    Device device(so_far.id, options);
    const bench::Limits limits = so_far.limits ? *so_far.limits : bench::measure_limits(device);
    send({{"limits", bench::to_json(limits)}, {"tuning", device.tuning()}});
    for (const auto& [each, size] : std::span(plan_).subspan(so_far.cases.size()))
      send(bench::to_json(bench::measure(device, *each, size, repeats(), limits)));
  }

  /// After a failure, a new process takes up the next case.
  void run_on(bench::DeviceResult& device) const {
    ProgressBar bar(console_, "cases on " + device.id);
    constexpr unsigned most_failures_in_a_row = 6;
    unsigned failures = 0;
    const auto receive = [&](const Json& message) {
      if (message.contains("limits")) {
        device.limits = bench::from_json<bench::Limits>(message["limits"]);
        device.tuning = message["tuning"].get<TunedSettings>();
      } else {
        device.cases.push_back(bench::from_json<bench::CaseResult>(message));
        failures = 0;
      }
      bar.show(device.cases.size(), plan_.size(), false);
    };
    while (device.cases.size() < plan_.size() && device.error.empty()) {
      try {
        run_apart([&](const Messages& send) { work(device, send); }, receive, patience_seconds_);
      } catch (const Error& error) {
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

  /// A file is replaced after each device, so that an interrupted run keeps those that were done.
  void save(const bench::Results& results, bool is_whole) const {
    if (!is_whole && std::filesystem::exists(path_) && !std::filesystem::is_regular_file(path_)) return;
    store::OutputFile file(path_);
    file.write(bench::to_json(results).dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
    file.commit();
  }

  void print(const bench::DeviceResult& device) const {
    fmt::print("{}\nDriver  {}, {}\n", device_heading(device), device.platform, device.driver);
    if (device.limits)
      fmt::print("Tuning  {}\nLimits  {}\n", settings_text(device.tuning), limits_text(*device.limits));
    case_sheet(device).print();
    kernel_sheet(device, profile_ ? 0 : 0.1).print();
    print_ending(device.error);
  }

  static ExitStatus status_of(const bench::Results& results) {
    const auto ran = [](const bench::DeviceResult& device) {
      return !std::ranges::all_of(device.cases, &std::string::empty, &bench::CaseResult::digest);
    };
    if (std::ranges::none_of(results.devices, ran)) {
      const bench::DeviceResult& first = results.devices.front();
      const std::string& error = first.cases.empty() ? first.error : first.cases.front().error;
      throw DeviceError("no device could run a case: " + error.substr(0, error.find('\n')));
    }
    return std::ranges::all_of(results.devices, &bench::DeviceResult::passed) ? exit_done : exit_mismatch;
  }

  Console console_;
  DeviceChoice choice_;
  bool quick_ = false;
  bool untuned_ = false;
  bool profile_ = false;
  std::vector<std::string> only_;
  std::string size_;
  std::optional<std::uint16_t> repeats_;
  double patience_seconds_ = default_patience_seconds;
  std::string path_;
  std::string label_;
  std::vector<std::pair<const bench::Case*, bench::Size>> plan_;
};

}  // namespace

std::unique_ptr<Command> bench_command() {
  return std::make_unique<BenchCommand>();
}

}  // namespace equirun::cli
