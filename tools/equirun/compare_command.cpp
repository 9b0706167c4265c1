#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lib/support/require.hpp"
#include "tools/equirun/workload.hpp"

namespace equirun::cli {

namespace {

// For --math fast. Rounding alone moves a result's quality by far less.
constexpr double fast_tolerance = 0.01;

std::string label(const Run& run) {
  return run.device ? fmt::format("{} ({} shape)", run.device_id(), run.shape_name()) : "reference";
}

/// Judges each run against the first that ran on a device.
struct Verdict {
  const Run* base = nullptr;
  std::size_t device_runs = 0;
  std::optional<std::string> first_difference;
  double worst_deviation = 0;

  explicit Verdict(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
      if (!run.device) continue;
      if (++device_runs == 1) base = &run;
      worst_deviation = std::max(worst_deviation, run.result->deviation_from(*base->result));
      if (first_difference) continue;
      if (const auto found = run.result->first_difference(*base->result)) {
        first_difference = fmt::format("{} differs from {}, first in {}", label(run), label(*base), *found);
      }
    }
  }

  [[nodiscard]] bool passed(Math math) const {
    return math == Math::fast ? worst_deviation <= fast_tolerance : !first_difference;
  }
};

void print_runs(const std::vector<Run>& runs, const Verdict& verdict, Math math) {
  double slowest = 0;
  for (const Run& run : runs) slowest = std::max(slowest, run.compute_seconds);
  std::vector<std::vector<std::string>> rows{
      {"device", "shape", "compile", "compute", "speed-up", "digest", "name"}};
  for (const Run& run : runs) {
    rows.push_back({run.device_id(), run.device ? run.shape_name() : "",
                    run.device ? duration_text(run.usage.build_seconds) : "",
                    duration_text(run.compute_seconds), fmt::format("{:.1f}x", slowest / run.compute_seconds),
                    run.result->digest(), run.device_name()});
  }
  fmt::print("\n");
  print_table("llrrrll", rows);
  fmt::print("\n");

  for (const Run& run : runs) {
    if (run.device) continue;
    fmt::print("The reference works in doubles, so its bits differ; its score is {:.4f}% from {}'s.\n",
               100 * run.result->deviation_from(*verdict.base->result), verdict.base->device_id());
  }
  if (math == Math::fast) {
    fmt::print("{}: with --math fast the scores differ by {:.1e}, and {} is allowed.\n",
               verdict.passed(math) ? "Close enough" : "MISMATCH", verdict.worst_deviation, fast_tolerance);
  } else if (verdict.first_difference) {
    fmt::print("MISMATCH: {}.\n", *verdict.first_difference);
  } else if (verdict.device_runs > 1) {
    fmt::print("Identical: {} runs gave the same bits.\n", verdict.device_runs);
  } else {
    fmt::print("Only one run was on a device, so no bits were compared.\n");
  }
}

class CompareCommand : public Command {
 public:
  explicit CompareCommand(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {}

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("compare", "Run the workload command after '--' on each device, and compare the bits",
                       "equirun compare --on cpu --on gpu -- lda fit news.txt --topics 20", chosen);
    flags.repeated("--on", "DEVICE[/SHAPE]",
                   "Where to run; may be repeated (default: every device; a lone one in both shapes and by "
                   "the reference)",
                   [this](const std::string& word) { selectors_.push_back(word); });
    add_console_flags(flags, console_);
  }

  ExitStatus run() override {
    require(!arguments_.empty(),
            "'compare' needs a workload, as in 'equirun compare -- lda fit news.txt --topics 20'");
    const std::unique_ptr<Command> command = parse_command(arguments_);
    if (!command) return exit_done;
    auto* workload = dynamic_cast<Workload*>(command.get());
    require(workload != nullptr, "'compare' runs workloads such as 'lda fit', not '{}'", arguments_.front());
    require(workload->device.selector.empty(), "'compare' takes its devices from --on, not from --device");
    workload->console.json |= console_.json;
    workload->console.quiet |= console_.quiet;

    const std::vector<Target> targets = choose_targets(workload->device.options.shape);
    workload->prepare();
    std::vector<Run> runs;
    for (const Target& target : targets) {
      runs.push_back(workload->run_on(target));
      if (runs.size() == 1) workload->write_files(runs.front());
    }
    return report(*workload, runs);
  }

 private:
  [[nodiscard]] std::vector<Target> choose_targets(std::optional<Shape> shape) const {
    std::vector<Target> targets;
    for (const std::string& selector : selectors_.empty() ? std::vector<std::string>{"all"} : selectors_) {
      if (selector == "all") {
        const Inventory inventory = list_devices();
        select_device(inventory, "auto");  // With no device, its error says how to get one.
        for (const DeviceInfo& info : inventory.devices) targets.push_back({info, shape});
      } else if (selector.ends_with("/cpu") || selector.ends_with("/gpu")) {
        targets.push_back(Target::find(selector.substr(0, selector.size() - 4),
                                       selector.ends_with("/cpu") ? Shape::cpu : Shape::gpu));
      } else {
        targets.push_back(Target::find(selector, shape));
      }
    }
    require(std::any_of(targets.begin(), targets.end(),
                        [](const Target& target) { return target.device.has_value(); }),
            "'compare' needs a device besides the reference");
    if (targets.size() > 1) return targets;
    if (!targets[0].shape && targets[0].device->type == DeviceType::cpu)
      targets.push_back({targets[0].device, Shape::gpu});
    targets.emplace_back();
    return targets;
  }

  static ExitStatus report(const Workload& workload, const std::vector<Run>& runs) {
    const Math math = workload.device.options.math;
    const Verdict verdict(runs);
    if (workload.console.json) {
      Json object{{"runs", Json::array()},
                  {"identical", !verdict.first_difference},
                  {"passed", verdict.passed(math)}};
      for (const Run& run : runs) {
        object["runs"].push_back(workload.to_json(run));
        object["runs"].back()["deviation"] = run.result->deviation_from(*verdict.base->result);
      }
      if (verdict.first_difference) object["first_difference"] = *verdict.first_difference;
      print_json(object);
    } else {
      runs.front().result->print();
      for (const Run& run : runs) workload.print_profile(run);
      print_runs(runs, verdict, math);
    }
    return verdict.passed(math) ? exit_done : exit_mismatch;
  }

  std::vector<std::string> arguments_;
  std::vector<std::string> selectors_;
  Console console_;
};

}  // namespace

std::unique_ptr<Command> compare_command(std::vector<std::string> workload_arguments) {
  return std::make_unique<CompareCommand>(std::move(workload_arguments));
}

}  // namespace equirun::cli
