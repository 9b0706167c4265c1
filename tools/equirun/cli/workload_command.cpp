#include "tools/equirun/cli/workload_command.hpp"

#include <unistd.h>

#include <equirun/outputs.hpp>
#include <equirun/version.hpp>
#include <filesystem>
#include <future>

#include "lib/base/require.hpp"
#include "tools/equirun/cli/agreement.hpp"
#include "tools/equirun/cli/interrupt.hpp"

namespace equirun::cli {

void WorkloadCommand::add_common_flags(Flags& flags, const std::map<std::string, std::string>& own_help) {
  console.listen_to(where);
  flags.add(options_of(console));
  OptionList context = options_of(where);
  for (const auto& [id, help] : own_help) context[id].help = help;
  flags.add(context);
}

std::vector<std::string> WorkloadCommand::all_output_paths() const {
  std::vector<std::string> outputs = output_paths();
  outputs.push_back(where.trace);
  return outputs;
}

void WorkloadCommand::check() {
  console.quiet |= !writes();
  const DeferInterrupts deferred;  // Trying an output makes a temporary file.
  validate();
  if (!writes()) return;
  check_outputs(all_output_paths(), input_paths());
  require(!(console.json || repeated) || !takes_standard_output(all_output_paths()),
          "an output needs a file's name, as {} fills standard output", repeated ? "'compare'" : "--json");
}

void WorkloadCommand::read_input(const HostContext& context) {
  handle_interrupts();  // A driver's compiler may have put in its own handler.
  const Stopwatch stopwatch;
  require_same_files(ranks, input_paths());
  read(context);
  read_seconds_ = stopwatch.seconds();
}

std::unique_ptr<Team> WorkloadCommand::open_and_read() {
  // Ranks must keep their messages in order, and a pipe could keep a device's error waiting for ever.
  const auto is_stored = [](const std::string& path) {
    std::error_code error;
    return path.empty() || std::filesystem::is_regular_file(path, error) ||
           std::filesystem::is_directory(path, error);
  };
  if (ranks.count() > 1 || !std::ranges::all_of(input_paths(), is_stored)) {
    std::unique_ptr<Team> team = where.open(ranks);
    read_input(where.host);
    return team;
  }

  // A GPU's driver takes as long to start as a large input does to read.
  // The driver gets the main thread, since its compiler puts in signal handlers and a stack for them.
  std::stop_source failed;
  HostContext context = where.host;
  context.stop = failed.get_token();
  std::future<void> reading = std::async(std::launch::async, [&] { read_input(context); });
  std::unique_ptr<Team> team;
  try {
    team = where.open(ranks);
  } catch (...) {
    failed.request_stop();
    throw;
  }
  handle_interrupts();
  reading.get();
  return team;
}

Run WorkloadCommand::run_on(Team* team) {
  handle_interrupts();
  Context context(team, where.host);
  std::optional<DeferInterrupts> deferred;
  if (saves_on_stop()) {
    context.stop = DeferInterrupts::token();
    context.progress = [&](const Progress& progress) {
      if (!deferred) deferred.emplace();
      console.show_progress(progress);
    };
  }
  const Stopwatch stopwatch;
  const double read_before = read_seconds_;
  Run run;
  try {
    run.result = compute(context);
  } catch (const Stopped&) {
    ranks.finish();
    DeferInterrupts::leave(writes());
  }
  console.erase_progress();
  run.total_seconds = read_before + stopwatch.seconds();
  run.devices = report_devices(team);
  // A workload may have had to fall back on the other shape.
  if (run.devices.size() == 1) run.devices[0].member.shape = run.result->shape().value_or(Shape::cpu);
  for (const DeviceReport& device : run.devices)
    run.compile_seconds = std::max(run.compile_seconds, device.usage.build_seconds);
  run.compute_seconds = std::max(run.total_seconds - read_seconds_ - run.compile_seconds, 0.0);
  return run;
}

void WorkloadCommand::write_files(const Run& run) const {
  const DeferInterrupts deferred;
  run.result->write_files();
  if (!where.trace.empty()) write_trace(run.devices, where.trace);
}

Json WorkloadCommand::to_json(const Run& run) const {
  Json object{{"version", version()}};
  merge(object, describe(run.devices));
  object.update({{"ranks", ranks.count()},
                 {"math", where.opening.math == Math::fast ? "fast" : "exact"},
                 {"seconds",
                  {{"read", read_seconds_},
                   {"compile", run.compile_seconds},
                   {"compute", run.compute_seconds},
                   {"total", run.total_seconds}}},
                 {"digest", run.result->digest()}});
  merge(object, run.result->summary());
  if (where.opening.profile) merge(object, describe_profile(run.devices));
  return object;
}

void WorkloadCommand::print_profile(const Run& run) const {
  if (where.opening.profile) print_text(describe_profile(run.devices).text);
}

ExitStatus WorkloadCommand::run() {
  const Stopwatch total;
  check();
  const std::unique_ptr<Team> team = open_and_read();
  Run run = run_on(team.get());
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
  print_text(run.result->summary().text);
  fmt::print("\n");
  print_text(describe(run.devices).text);
  fmt::print("Time    read {}, compile {}, compute {}, total {}\n", duration_text(read_seconds_),
             duration_text(run.compile_seconds), duration_text(run.compute_seconds),
             duration_text(run.total_seconds));
  fmt::print("Digest  {}\n", run.result->digest());
  print_profile(run);
  return exit_done;
}

}  // namespace equirun::cli
