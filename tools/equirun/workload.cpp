#include "tools/equirun/workload.hpp"

#include <unistd.h>

#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"
#include "tools/equirun/interrupt.hpp"
#include "tools/equirun/outputs.hpp"
#include "tools/equirun/profile_report.hpp"

namespace equirun::cli {

Target Target::find(const std::string& selector, std::optional<Shape> shape) {
  if (selector == "reference") return {};
  require(selector != "all" && selector.find(',') == std::string::npos,
          "a workload runs on one device, not on {}; 'equirun compare' runs it on each in turn",
          io::excerpt(selector));
  return {find_device(selector), shape};
}

Target Target::find(const DeviceChoice& choice) {
  const char* from_environment = std::getenv("EQUIRUN_DEVICE");
  const char* fallback = from_environment != nullptr && *from_environment != '\0' ? from_environment : "auto";
  return find(choice.selector.empty() ? fallback : choice.selector, choice.options.shape);
}

void Workload::add_workload_flags(const Flags& flags) {
  add_console_flags(flags, console);
  flags.section("Output").toggle("--profile", "Show the device's time by kernel", profile_);
  flags.section("Output").text("--trace", "F.json", "Write the device's timeline, for Perfetto", trace_path_);
  add_device_flags(flags, device, "$EQUIRUN_DEVICE, or auto; 'reference' is plain C++");
}

void Workload::check_outputs() const {
  std::vector<std::string> outputs = output_paths();
  outputs.push_back(trace_path_);
  cli::check_outputs(outputs, input_paths());
}

void Workload::prepare() {
  validate();
  check_outputs();
  const Stopwatch stopwatch;
  read();
  read_seconds_ = stopwatch.seconds();
}

Run Workload::run_on(const Target& target) {
  const Stopwatch total;
  const double read_before = read_seconds_;
  Run run{.device = target.device};
  std::optional<Device> opened;
  if (target.device) {
    DeviceOptions options = device.options;
    options.shape = target.shape;
    options.profile = profile_ || !trace_path_.empty();
    opened.emplace(*target.device, options);
    handle_interrupts();  // A driver's compiler may have put in its own handler.
  }
  const Stopwatch computing;
  run.result = compute(opened ? &*opened : nullptr);
  run.compute_seconds = computing.seconds() - (read_seconds_ - read_before);
  if (opened) {
    run.usage = opened->usage();
    run.compute_seconds -= run.usage.build_seconds;
    run.profile = opened->take_profile();
  }
  run.total_seconds = read_before + total.seconds();
  return run;
}

void Workload::write_files(const Run& run) const {
  const DeferInterrupts deferred;
  run.result->write_files();
  if (!trace_path_.empty()) write_trace(run.profile, run.device_name(), trace_path_);
}

Json Workload::to_json(const Run& run) const {
  Json object{{"version", version()},
              {"devices", Json::array({{{"id", run.device_id()},
                                        {"name", run.device_name()},
                                        {"backend", run.device ? run.device->backend : "reference"},
                                        {"driver", run.device ? run.device->driver : "none"},
                                        {"shape", run.shape_name()},
                                        {"peak_memory_bytes", run.usage.peak_memory_bytes}}})},
              {"ranks", 1},
              {"math", device.options.math == Math::fast ? "fast" : "exact"},
              {"seconds",
               {{"read", read_seconds_},
                {"compile", run.usage.build_seconds},
                {"compute", run.compute_seconds},
                {"total", run.total_seconds}}},
              {"digest", run.result->digest()}};
  run.result->add_to(object);
  if (profile_) object["profile"] = profile_json(run.profile);
  return object;
}

void Workload::print_profile(const Run& run) const {
  if (!profile_ || !run.device) return;
  fmt::print("\nProfile of {}, {} shape:\n", run.device_id(), run.shape_name());
  print_profile_table(run.profile);
}

ExitStatus Workload::run() {
  const Stopwatch total;
  const Target target = Target::find(device);
  prepare();
  Run run = run_on(target);
  write_files(run);
  run.total_seconds = total.seconds();

  if (console.json) {
    print_json(to_json(run));
    return exit_done;
  }
  if (fills_standard_output()) {
    if (console.quiet) return exit_done;
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  run.result->print();
  fmt::print("\nDevice  {} ({}){}\n", run.device_id(), run.device_name(),
             run.device
                 ? fmt::format(", {} shape, {}", run.shape_name(), size_text(run.usage.peak_memory_bytes))
                 : "");
  fmt::print("Time    read {}, compile {}, compute {}, total {}\n", duration_text(read_seconds_),
             duration_text(run.usage.build_seconds), duration_text(run.compute_seconds),
             duration_text(run.total_seconds));
  fmt::print("Digest  {}\n", run.result->digest());
  print_profile(run);
  return exit_done;
}

}  // namespace equirun::cli
