// The commands that are of no one workload.
#include <cstdio>
#include <equirun/programs.hpp>
#include <equirun/topic_model.hpp>

#include "lib/base/option_builder.hpp"
#include "tools/equirun/study/study.hpp"

namespace equirun::cli {

namespace {

class DevicesCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    parent.command("devices", "List the devices, and say why any is missing", "equirun devices", chosen)
        .add(options_of(console_));
  }

  ExitStatus run() override {
    console_.print(describe_devices());
    return exit_done;
  }

 private:
  Console console_;
};

class ShowCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("show", "Describe a saved model or index", "equirun show news.model --top 15", chosen);
    flags.argument("FILE", "A model or an index, saved with -o", path_);
    OptionBuilder add("Output");
    add.number("top", top_, "Words to show for each topic");
    flags.add(add.list);
    flags.add(options_of(console_));
  }

  ExitStatus run() override {
    console_.print(describe_file(path_, top_));
    return exit_done;
  }

 private:
  std::string path_;
  std::size_t top_ = default_top_words;
  Console console_;
};

class ReportCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags =
        parent.command("report", "Set the results of 'equirun bench' from any machines side by side",
                       "equirun report laptop.json server.json -o report.html", chosen);
    flags.arguments("RESULTS", "Files from 'equirun bench'", paths_);
    flags.add(options_of(options_));
    flags.add(options_of(console_));
  }

  ExitStatus run() override {
    const BenchReport report = bench_report(paths_, options_);
    console_.print(report.summary);
    return report.regressions == 0 ? exit_done : exit_mismatch;
  }

 private:
  std::vector<std::string> paths_;
  BenchReportOptions options_;
  Console console_;
};

class ProgramsCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("programs", "Write out every kernel as a given GPU would get it",
                                 "equirun programs --for gfx1030 -o programs", chosen);
    OptionBuilder add("Options");
    add.text("for", "TARGET", target_, "A GPU, such as gfx1030, dg2 or sm_90");
    add.group = "Output";
    add.text("output", "FOLDER", folder_, "Where to write a .cl file for each program");
    flags.add(add.list);
    flags.make_required("for");
    flags.make_required("output");
    flags.add(options_of(console_));
  }

  ExitStatus run() override {
    console_.print(write_programs(target_, folder_));
    return exit_done;
  }

 private:
  std::string target_;
  std::string folder_;
  Console console_;
};

/// One that takes each device in turn.
class EachDeviceCommand : public Command {
 protected:
  void add_common_flags(Flags& flags) {
    console_.listen_to(where_);
    flags.add(options_of(console_));
    OptionList options = options_of(where_).only({"device", "shape", "math", "threads", "device_memory"});
    options["device"].help =
        "auto, cpu, gpu, opencl:N, cuda:N, part of a name, a list of those, or all (default: all)";
    flags.add(options);
  }

  Console console_;
  ContextOptions where_;
};

class CheckCommand : public EachDeviceCommand {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("check", "Run every workload's self-test on every device",
                                 "equirun check --device gpu", chosen);
    add_common_flags(flags);
  }

  ExitStatus run() override {
    return run_study(console_, [&](const StudyHooks& hooks) { return check_devices(where_, hooks); });
  }
};

/// `bench` or `tune`, which give each device a subprocess.
template <class Options, auto study>
class TimingCommand : public EachDeviceCommand {
 public:
  explicit TimingCommand(About about) : about_(std::move(about)) {}

  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(about_.name, about_.summary, about_.footer, chosen);
    flags.add(options_of(options_));
    add_common_flags(flags);
    OptionBuilder add("Device");
    add.number("timeout", timeout_seconds_, "A device that takes more seconds over one step has failed",
               Range::above(0));
    flags.add(add.list);
  }

  ExitStatus run() override {
    return run_study(console_, [&](StudyHooks hooks) {
      hooks.isolate = [&](const auto& work, const TakeText& receive, double seconds) {
        run_in_subprocess(work, receive, timeout_seconds_ + seconds);
      };
      return study(where_, options_, hooks);
    });
  }

 private:
  About about_;
  Options options_;
  double timeout_seconds_ = 600;
};

}  // namespace

ExitStatus run_study(Console& console, const std::function<StudyResult(StudyHooks)>& study) {
  const auto print = [&](const Message& text) {
    console.erase_progress();
    if (!console.json) print_text(text);
    std::fflush(stdout);
  };
  const StudyResult result = study({.print = print});
  if (console.json) print_json(Json::parse(result.json));
  if (!result.failure.empty()) throw DeviceError(result.failure);
  return result.passed ? exit_done : exit_mismatch;
}

void add_study_commands(Flags top, const AddCommand& add, const std::vector<std::string>& compared) {
  add(top, std::make_unique<DevicesCommand>());
  add(top, std::make_unique<CheckCommand>());
  add(top, compare_command(compared));
  add(top, std::make_unique<TimingCommand<BenchOptions, bench_devices>>(
               About{"bench", "Time every workload on every device, checking each digest",
                     "equirun bench --quick -o results.json"}));
  add(top, std::make_unique<TimingCommand<TuneOptions, tune_devices>>(About{
               "tune", "Search for each device's fastest group sizes and tiles, and use them from now on",
               "equirun tune --device gpu --budget 60"}));
  add(top, std::make_unique<ReportCommand>());
  add(top, std::make_unique<ShowCommand>());
  add(top, std::make_unique<ProgramsCommand>());
}

}  // namespace equirun::cli
