#include "tools/equirun/workload.hpp"

#include <unistd.h>

#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "lib/support/require.hpp"
#include "lib/team/choice.hpp"
#include "tools/equirun/agreement.hpp"
#include "tools/equirun/interrupt.hpp"
#include "tools/equirun/outputs.hpp"
#include "tools/equirun/profile_report.hpp"

namespace equirun::cli {

Target find_target(const std::string& selector, const Ranks& ranks) {
  if (selector != "reference") return find_devices(selector, ranks);
  require(ranks.count() == 1, "the reference runs in one process; leave out mpirun, or name a device");
  return {};
}

std::string selector_of(const DeviceChoice& choice) {
  if (!choice.selector.empty()) return choice.selector;
  const char* from_environment = std::getenv("EQUIRUN_DEVICE");
  return from_environment != nullptr && *from_environment != '\0' ? from_environment : "auto";
}

Target find_target(const DeviceChoice& choice, const Ranks& ranks) {
  return find_target(selector_of(choice), ranks);
}

void Workload::add_workload_flags(const Flags& flags) {
  add_console_flags(flags, console);
  flags.section("Output").toggle("--profile", "Show the device's time by kernel", profile_);
  flags.section("Output").text("--trace", "F.json", "Write the device's timeline, for Perfetto", trace_path_);
  add_device_flags(flags, device, console, "$EQUIRUN_DEVICE, or auto; 'reference' is plain C++");
  add_split_flag(flags, device);
}

std::vector<std::string> Workload::all_output_paths() const {
  std::vector<std::string> outputs = output_paths();
  outputs.push_back(trace_path_);
  return outputs;
}

void Workload::check_outputs() const {
  cli::check_outputs(all_output_paths(), input_paths());
  require(!(console.json || repeated) || !takes_standard_output(all_output_paths()),
          "an output needs a file's name, as {} fills standard output", repeated ? "'compare'" : "--json");
}

void Workload::prepare() {
  validate();
  if (writes()) check_outputs();
  const Stopwatch stopwatch;
  require_same_files(ranks, input_paths());
  read();
  read_seconds_ = stopwatch.seconds();
}

Run Workload::run_on(const Target& target, std::string_view selector) {
  const Stopwatch total;
  const double read_before = read_seconds_;
  Run run;
  std::optional<Team> team;
  if (!target.empty()) {
    DeviceOptions options = device.options;
    options.profile = profile_ || !trace_path_.empty();
    team.emplace(team::open_chosen(target, selector, options, {}), ranks, device.split);
    handle_interrupts();  // A driver's compiler may have put in its own handler.
  }
  const Stopwatch computing;
  run.result = compute(team ? &*team : nullptr);
  run.compute_seconds = computing.seconds() - (read_seconds_ - read_before);
  if (team) run.devices = report_devices(*team);
  // A workload may have had to fall back on the other shape.
  if (run.devices.size() == 1) run.devices[0].member.shape = run.result->shape().value_or(Shape::cpu);
  run.compute_seconds = std::max(run.compute_seconds - build_seconds(run.devices), 0.0);
  run.total_seconds = read_before + total.seconds();
  return run;
}

void Workload::write_files(const Run& run) const {
  const DeferInterrupts deferred;
  run.result->write_files();
  if (!trace_path_.empty()) write_trace(run.devices, trace_path_);
}

Json Workload::to_json(const Run& run) const {
  Json object{{"version", version()},
              {"devices", devices_json(run.devices)},
              {"ranks", ranks.count()},
              {"math", device.options.math == Math::fast ? "fast" : "exact"},
              {"seconds",
               {{"read", read_seconds_},
                {"compile", build_seconds(run.devices)},
                {"compute", run.compute_seconds},
                {"total", run.total_seconds}}},
              {"digest", run.result->digest()}};
  run.result->add_to(object);
  if (profile_) object["profile"] = profile_json(run.devices);
  return object;
}

void Workload::print_profile(const Run& run) const {
  if (!profile_) return;
  for (const DeviceReport& each : run.devices) {
    fmt::print("\nProfile of {}, {} shape:\n", each.label, to_string(each.member.shape));
    print_profile_table(each.profile);
  }
}

ExitStatus Workload::run() {
  const Stopwatch total;
  if (ranks.count() > 1 && device.options.threads == 0) device.options.threads = ranks.cores();
  console.quiet |= !writes();
  const Target target = find_target(device, ranks);
  prepare();
  Run run = run_on(target, selector_of(device));
  if (!writes()) return exit_done;
  write_files(run);
  run.total_seconds = total.seconds();

  if (console.json) {
    print_json(to_json(run));
    return exit_done;
  }
  if (fills_standard_output() || takes_standard_output(all_output_paths())) {
    if (console.quiet) return exit_done;
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  run.result->print();
  fmt::print("\n");
  print_devices(run.devices);
  fmt::print("Time    read {}, compile {}, compute {}, total {}\n", duration_text(read_seconds_),
             duration_text(build_seconds(run.devices)), duration_text(run.compute_seconds),
             duration_text(run.total_seconds));
  fmt::print("Digest  {}\n", run.result->digest());
  print_profile(run);
  return exit_done;
}

}  // namespace equirun::cli
