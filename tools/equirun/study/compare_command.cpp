#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/base/require.hpp"
#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

namespace {

// Where bits cannot be compared. Rounding moves a score far less, unless it tips a run into another optimum.
constexpr double tolerance = 0.01;

std::string shapes_of(const Run& run) {
  std::string shapes;
  for (const DeviceReport& device : run.devices)
    shapes += fmt::format("{}{}", shapes.empty() ? "" : ",", to_string(device.member.shape));
  return shapes;
}

std::string label(const Run& run) {
  return run.on_device() ? fmt::format("{} ({} shape)", device_ids(run.devices), shapes_of(run))
                         : "reference";
}

/// Judges each run against the first that ran on a device. The reference counts if the workload is exact, or
/// if there is no other.
struct Verdict {
  const Run* base;
  bool exact;
  std::size_t judged_runs;
  bool by_bits;
  std::optional<std::string> first_difference;
  double worst_deviation = 0;

  Verdict(const std::vector<Run>& runs, Math math)
      : base(&*std::find_if(runs.begin(), runs.end(), on_device)),
        exact(base->result->exact()),
        judged_runs(exact ? runs.size() : std::count_if(runs.begin(), runs.end(), on_device)),
        by_bits(exact || (math == Math::exact && judged_runs > 1)) {
    for (const Run& run : runs) {
      if (run.on_device() || judged_runs == 1) worst_deviation = std::max(worst_deviation, deviation(run));
      if ((!run.on_device() && !exact) || first_difference) continue;
      if (const auto found = run.result->first_difference(*base->result)) {
        first_difference = fmt::format("{} differs from {}, first in {}", label(run), label(*base), *found);
      }
    }
  }

  static bool on_device(const Run& run) { return run.on_device(); }
  [[nodiscard]] double deviation(const Run& run) const { return run.result->deviation_from(*base->result); }
  [[nodiscard]] bool passed() const { return by_bits ? !first_difference : worst_deviation <= tolerance; }
};

void print_runs(const std::vector<Run>& runs, const Verdict& verdict) {
  double slowest = 0;
  for (const Run& run : runs) slowest = std::max(slowest, run.compute_seconds);
  std::vector<std::vector<std::string>> rows{
      {"device", "shape", "compile", "compute", "speed-up", "digest", "name"}};
  for (const Run& run : runs) {
    rows.push_back({device_ids(run.devices), shapes_of(run),
                    run.on_device() ? duration_text(build_seconds(run.devices)) : "",
                    duration_text(run.compute_seconds), fmt::format("{:.1f}x", slowest / run.compute_seconds),
                    run.result->digest(), device_names(run.devices)});
  }
  fmt::print("\n");
  print_table("llrrrll", rows);
  fmt::print("\n");

  for (const Run& run : runs) {
    if (run.on_device() || verdict.exact) continue;
    fmt::print("The reference works in doubles, so its bits differ; its score is {:.4f}% from {}'s.\n",
               100 * verdict.deviation(run), device_ids(verdict.base->devices));
  }
  if (!verdict.by_bits) {
    fmt::print("{}: the scores differ by {:.4f}%, and {:g}% is allowed. No bits were compared.\n",
               verdict.passed() ? "Close enough" : "MISMATCH", 100 * verdict.worst_deviation,
               100 * tolerance);
  } else if (verdict.first_difference) {
    fmt::print("MISMATCH: {}.\n", *verdict.first_difference);
  } else {
    fmt::print("Identical: {} runs gave the same bits.\n", verdict.judged_runs);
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
    require(workload != nullptr,
            "'compare' runs only what computes on a device: 'lda fit', 'plsa fit', 'terms hot', 'artmap' or "
            "'speech'");
    require(workload->device.selector.empty(), "'compare' takes its devices from --on, not from --device");
    workload->console.json |= console_.json;
    workload->console.quiet |= console_.quiet;

    const std::vector<Target> targets = choose_targets(workload->device.options.shape);
    workload->repeated = true;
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
        for (const DeviceInfo& info : inventory.devices) {
          if (shape != Shape::cpu || info.has_cpu_shape) targets.push_back({{info}});
        }
      } else {
        targets.push_back(find_target(selector));
      }
    }
    require(std::ranges::any_of(targets, [](const Target& target) { return !target.empty(); }),
            "'compare' needs a device besides the reference");
    if (targets.size() > 1) return targets;
    const ChosenDevice first = targets[0].front();
    if (targets[0].size() > 1) {
      targets.push_back({first});
    } else if (!shape && !first.shape && first.info.own_shape() == Shape::cpu) {
      targets.push_back({{first.info, Shape::gpu}});
    }
    targets.emplace_back();
    return targets;
  }

  static ExitStatus report(const Workload& workload, const std::vector<Run>& runs) {
    const Verdict verdict(runs, workload.device.options.math);
    for (const Run& run : runs) {
      if (run.on_device() || !verdict.passed() || verdict.deviation(run) <= tolerance) continue;
      workload.console.warn(
          fmt::format("the reference's score is {:.1f}% away; if that remains after a few steps only, run "
                      "'equirun check'",
                      100 * verdict.deviation(run)));
    }
    if (workload.console.json) {
      Json object{
          {"runs", Json::array()}, {"identical", !verdict.first_difference}, {"passed", verdict.passed()}};
      for (const Run& run : runs) {
        object["runs"].push_back(workload.to_json(run));
        object["runs"].back()["deviation"] = verdict.deviation(run);
      }
      if (verdict.first_difference) object["first_difference"] = *verdict.first_difference;
      print_json(object);
    } else {
      runs.front().result->print();
      for (const Run& run : runs) workload.print_profile(run);
      print_runs(runs, verdict);
    }
    return verdict.passed() ? exit_done : exit_mismatch;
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
