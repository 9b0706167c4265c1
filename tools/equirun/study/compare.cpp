// `equirun compare`: one workload command on each device in turn.
#include <algorithm>

#include "lib/base/option_builder.hpp"
#include "tools/equirun/cli/workload_command.hpp"
#include "tools/equirun/study/study.hpp"

namespace equirun::cli {

namespace {

// How far scores may differ where bits cannot be compared. Rounding moves one far less, unless it tips a run into
// another optimum.
constexpr double tolerance = 0.01;

/// Some devices that share one run; none for the reference.
using Target = std::vector<ChosenDevice>;

bool on_device(const Run& run) {
  return !run.devices.empty();
}

/// The "id", "shape" or "name" of each of the run's devices.
std::string listed(const Run& run, const char* field) {
  const Json described = Json::parse(describe(run.devices).json);
  std::vector<std::string> values;
  for (const Json& device : described["devices"]) values.push_back(device[field]);
  return fmt::format("{}", fmt::join(values, ","));
}

std::string label(const Run& run) {
  return on_device(run) ? fmt::format("{} ({} shape)", listed(run, "id"), listed(run, "shape")) : "reference";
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
      if (on_device(run) || judged_runs == 1) worst_deviation = std::max(worst_deviation, deviation(run));
      if ((!on_device(run) && !exact) || first_difference) continue;
      if (const auto found = run.result->first_difference(*base->result)) {
        first_difference = fmt::format("{} differs from {}, first in {}", label(run), label(*base), *found);
      }
    }
  }

  [[nodiscard]] double deviation(const Run& run) const { return run.result->deviation_from(*base->result); }
  [[nodiscard]] bool passed() const { return by_bits ? !first_difference : worst_deviation <= tolerance; }
};

void print_runs(const std::vector<Run>& runs, const Verdict& verdict) {
  double slowest = 0;
  for (const Run& run : runs) slowest = std::max(slowest, run.compute_seconds);
  std::vector<std::vector<std::string>> rows{
      {"device", "shape", "compile", "compute", "speed-up", "digest", "name"}};
  for (const Run& run : runs) {
    rows.push_back({listed(run, "id"), on_device(run) ? listed(run, "shape") : "",
                    on_device(run) ? duration_text(run.compile_seconds) : "",
                    duration_text(run.compute_seconds), fmt::format("{:.1f}x", slowest / run.compute_seconds),
                    run.result->digest(), listed(run, "name")});
  }
  fmt::print("\n{}\n", table_text("llrrrll", rows));

  for (const Run& run : runs) {
    if (on_device(run) || verdict.exact) continue;
    fmt::print("The reference works in doubles, so its bits differ; its score is {:.4f}% from {}'s.\n",
               100 * verdict.deviation(run), listed(*verdict.base, "id"));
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
    Flags flags = parent.command(
        "compare",
        "Run the command after '--', or else the self-test's cases, on each device, and compare the bits",
        "equirun compare --on cpu --on gpu -- lda fit news.txt --topics 20", chosen);
    OptionBuilder add("Options");
    add.texts("on", "DEVICE[/SHAPE]", selectors_,
              "Where to run; may be repeated (default: every device; a lone one in both shapes and by "
              "the reference)");
    flags.add(add.list);
    flags.add(options_of(console_));
  }

  ExitStatus run() override {
    if (arguments_.empty()) return compare_listed_cases();
    const std::unique_ptr<Command> command = parse_command(arguments_);
    if (!command) return exit_done;
    auto* workload = dynamic_cast<WorkloadCommand*>(command.get());
    require(workload != nullptr, "'compare' runs only what computes on a device, as most commands of {} do",
            fmt::join(workload_commands(), ", "));
    require(workload->where.device.empty(), "'compare' takes its devices from --on, not from --device");
    workload->console.json |= console_.json;
    workload->console.quiet |= console_.quiet;

    const std::vector<Target> targets = choose_targets(workload->where);
    workload->repeated = true;
    workload->check();
    workload->read_input(workload->where.host);
    std::vector<Run> runs;
    for (const Target& target : targets) {
      runs.push_back(workload->run_on(open(target, workload->where).get()));
      if (runs.size() == 1) workload->write_files(runs.front());
    }
    return report(*workload, runs);
  }

 private:
  static std::unique_ptr<Team> open(const Target& target, const ContextOptions& where) {
    if (target.empty()) return nullptr;
    return std::make_unique<Team>(open_devices(target, where.device_options()), Ranks(), where.split);
  }

  ExitStatus compare_listed_cases() {
    ContextOptions where;
    console_.listen_to(where);
    std::vector<std::unique_ptr<Team>> teams;
    std::vector<Context> contexts;
    for (const Target& target : choose_targets(where))
      contexts.emplace_back(teams.emplace_back(open(target, where)).get(), HostContext());
    return run_study(console_, [&](const StudyHooks& hooks) { return compare_cases(contexts, hooks); });
  }

  [[nodiscard]] std::vector<Target> choose_targets(const ContextOptions& where) const {
    std::vector<Target> targets;
    for (const std::string& selector : selectors_.empty() ? std::vector<std::string>{"all"} : selectors_) {
      if (selector == "all") {
        for (const ChosenDevice& device : every_device(where)) targets.push_back({device});
      } else {
        targets.push_back(selector == "reference" ? Target()
                                                  : find_devices(selector, {}, where.device_options()));
      }
    }
    require(std::ranges::any_of(targets, [](const Target& target) { return !target.empty(); }),
            "'compare' needs a device besides the reference");
    if (targets.size() > 1) return targets;
    const ChosenDevice first = targets[0].front();
    if (targets[0].size() > 1) {
      targets.push_back({first});
    } else if (!where.opening.shape && !first.shape && first.info.own_shape() == Shape::cpu) {
      targets.push_back({{first.info, Shape::gpu}});
    }
    targets.emplace_back();
    return targets;
  }

  static ExitStatus report(WorkloadCommand& workload, const std::vector<Run>& runs) {
    const Verdict verdict(runs, workload.where.opening.math);
    for (const Run& run : runs) {
      if (on_device(run) || !verdict.passed() || verdict.deviation(run) <= tolerance) continue;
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
      print_text(runs.front().result->summary().text);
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

std::unique_ptr<Command> compare_command(std::vector<std::string> arguments) {
  return std::make_unique<CompareCommand>(std::move(arguments));
}

}  // namespace equirun::cli
