#include <fmt/format.h>

#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/study/search.hpp"
#include "runtime/core/tuning_file.hpp"
#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/study/sheets.hpp"
#include "tools/equirun/study/subprocess.hpp"

namespace equirun::cli {

namespace {

Json dial_json(const bench::Dial& dial, const bench::DialOutcome& outcome, const TunedSettings& settings) {
  Json tried = Json::array();
  for (const bench::Attempt& attempt : outcome.attempts)
    tried.push_back({{"value", attempt.value}, {"ratio", attempt.ratio}, {"rejection", attempt.rejection}});
  return {{"name", dial.knob->name},
          {"default", dial.usual},
          {"value", dial.knob->in(settings, dial.usual)},
          {"ratio", outcome.chosen ? outcome.chosen->ratio : 1},
          {"finished", outcome.finished},
          {"tried", tried}};
}

Sheet dial_sheet(const Json& dials) {
  Sheet sheet{"",
              "Settings",
              "Changes are in the time of the cases that a setting bears on.",
              "lrrrl",
              {{"setting", "default", "value", "change", "also tried"}}};
  const auto change = [](double ratio) { return fmt::format("{:+.0f}%", 100 * (ratio - 1)); };
  for (const Json& dial : dials) {
    std::vector<std::string> others;
    for (const Json& tried : dial["tried"]) {
      const std::string rejection = tried["rejection"];
      if (tried["value"] == dial["value"]) continue;
      others.push_back(fmt::format("{} ({})", tried["value"].dump(),
                                   rejection.empty() ? change(tried["ratio"]) : "rejected: " + rejection));
    }
    if (dial["finished"] == false) others.emplace_back("out of time");
    sheet.rows.push_back({dial["name"], dial["default"].dump(), dial["value"].dump(),
                          dial["ratio"] == 1 ? "" : change(dial["ratio"]),
                          fmt::format("{}", fmt::join(others, ", "))});
  }
  return sheet;
}

class TuneCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command(
        "tune", "Search for each device's fastest group sizes and tiles, and use them from now on",
        "equirun tune --device gpu --budget 60", chosen);
    flags.number("--budget",
                 fmt::format("Seconds for each device, with compiling (default: {})", budget_seconds_),
                 budget_seconds_);
    flags.repeated("--only", "A,B", "The settings that bear on these workloads or cases (default: all)",
                   [this](const std::string& word) { add_listed(word, only_); });
    flags.toggle("--reset", "Go back to the defaults, and search no further", reset_);
    add_console_flags(flags, console_);
    add_device_flags(flags, choice_, console_, "all");
    add_patience_flag(flags, patience_seconds_);
  }

  ExitStatus run() override {
    require(budget_seconds_ > 0, "--budget must be above 0 seconds, not {}", budget_seconds_);
    cases_ = bench::find_cases(only_);
    Json devices = Json::array();
    std::vector<std::string> errors;
    for (const bench::DeviceResult& device : list_apart(choice_, patience_seconds_)) {
      devices.push_back(tune(device));
      if (const std::string error = devices.back()["error"]; !error.empty()) errors.push_back(error);
      if (!console_.json) print(device, devices.back());
    }
    if (console_.json) print_json({{"version", version()}, {"devices", devices}});
    if (errors.size() == devices.size()) throw DeviceError("no device could be tuned: " + errors.front());
    return errors.empty() ? exit_done : exit_mismatch;
  }

 private:
  /// Sends patches of the device's object, and each dial. The file is saved after every dial, so no gain is lost.
  void work(const bench::DeviceResult& named, const Messages& send) const {
    const Stopwatch spent;
    DeviceOptions options = options_for(named, choice_.options);
    options.tuning.emplace();
    const Device device(named.id, options);
    const detail::TuningFile file(device);
    TunedSettings settings = reset_ ? TunedSettings() : file.load(options.warn);
    const auto save = [&] {
      file.save(settings);
      send({{"path", file.path().string()}, {"tuning", settings}, {"seconds", spent.seconds()}});
    };
    save();  // Before the search, too, in case the folder cannot be written.
    if (reset_) return;

    const auto out_of_time = [&] { return spent.seconds() > budget_seconds_; };
    bench::Referee referee(device.info(), options, out_of_time);
    const bench::SearchRules rules{
        device.info().type == DeviceType::cpu ? bench::Size::medium : bench::Size::large, std::ref(referee),
        out_of_time};
    for (const bench::Dial& dial : bench::dials_for(device)) {
      if (std::ranges::find_first_of(dial.cases, cases_) == dial.cases.end()) continue;
      TunedSettings others = settings;
      others.erase(std::string(dial.knob->name));
      const bench::DialOutcome outcome = bench::turn_dial(dial, rules, others);
      if (outcome.finished) settings = others;
      send(dial_json(dial, outcome, settings));
      save();
    }
  }

  [[nodiscard]] Json tune(const bench::DeviceResult& device) const {
    Json object{{"id", device.id},          {"name", device.name},   {"backend", device.backend},
                {"driver", device.driver},  {"shape", device.shape}, {"error", ""},
                {"settings", Json::array()}};
    ProgressBar bar(console_, "settings on " + device.id);
    const auto receive = [&](const Json& message) {
      message.contains("tried") ? object["settings"].push_back(message) : object.update(message);
      bar.show_share(object["settings"].size(),
                     std::min(object.value("seconds", 0.0) / budget_seconds_, 1.0));
    };
    try {
      run_apart([&](const Messages& send) { work(device, send); }, receive,
                budget_seconds_ + patience_seconds_);
    } catch (const Error& error) {
      object["error"] = error.what();
    }
    return object;
  }

  static void print(const bench::DeviceResult& device, const Json& outcome) {
    fmt::print("{}\n", device_heading(device));
    dial_sheet(outcome["settings"]).print();
    if (outcome.contains("path")) {
      fmt::print("\nTuning  {}\nFile    {}\n", settings_text(outcome["tuning"].get<TunedSettings>()),
                 io::printable(outcome["path"].get<std::string>()));
    }
    if (std::ranges::any_of(outcome["settings"], [](const Json& dial) { return dial["finished"] == false; }))
      fmt::print("The time ran out. A larger --budget, or --only, reaches the other settings.\n");
    print_ending(outcome["error"]);
  }

  Console console_;
  DeviceChoice choice_;
  double budget_seconds_ = 300;
  double patience_seconds_ = default_patience_seconds;
  bool reset_ = false;
  std::vector<std::string> only_;
  std::vector<const bench::Case*> cases_;
};

}  // namespace

std::unique_ptr<Command> tune_command() {
  return std::make_unique<TuneCommand>();
}

}  // namespace equirun::cli
