// `equirun tune`: searches each tuning parameter on each device, and saves what it finds.
#include <equirun/version.hpp>

#include "lib/base/option_builder.hpp"
#include "lib/base/stop.hpp"
#include "lib/report/writer.hpp"
#include "lib/study/measure.hpp"
#include "lib/study/search.hpp"
#include "lib/study/sheets.hpp"
#include "runtime/core/tuning_file.hpp"

namespace equirun {

namespace {

report::Json setting_json(const bench::Tunable& tunable, const bench::SearchOutcome& outcome,
                          const TunedSettings& settings) {
  report::Json tried = report::Json::array();
  for (const bench::Attempt& attempt : outcome.attempts)
    tried.push_back({{"value", attempt.value}, {"ratio", attempt.ratio}, {"rejection", attempt.rejection}});
  return {{"name", tunable.parameter->name},
          {"default", tunable.usual},
          {"value", tunable.parameter->in(settings, tunable.usual)},
          {"ratio", outcome.chosen ? outcome.chosen->ratio : 1},
          {"finished", outcome.finished},
          {"tried", tried}};
}

/// Sends each setting's object, and updates of the device's. The file is saved after every setting, so that no gain
/// is lost.
void tune_device(const std::string& id, DeviceOptions opening, const TuneOptions& options,
                 const TakeText& send) {
  const Stopwatch spent;
  opening.tuning.emplace();
  const Device device(id, opening);
  const detail::TuningFile file(device);
  TunedSettings settings = options.reset ? TunedSettings() : file.load(opening.warn);
  const auto save = [&] {
    file.save(settings);
    send(report::json_text(
        {{"path", file.path().string()}, {"tuning", settings}, {"seconds", spent.seconds()}}));
  };
  save();  // Before the search too, in case the folder cannot be written.
  if (options.reset) return;

  const auto out_of_time = [&] { return spent.seconds() > options.budget; };
  bench::PairedTimer timer(device.info(), opening, out_of_time);
  const bench::SearchRules rules{device.info().type == DeviceType::cpu ? CaseSize::medium : CaseSize::large,
                                 std::ref(timer), out_of_time};
  const std::vector<const bench::TimedCase*> chosen = bench::find_cases(options.only);
  for (const bench::Tunable& tunable : bench::tunables_of(device)) {
    if (std::ranges::find_first_of(tunable.cases, chosen) == tunable.cases.end()) continue;
    TunedSettings others = settings;
    others.erase(std::string(tunable.parameter->name));
    const bench::SearchOutcome outcome = bench::search_values(tunable, rules, others);
    if (outcome.finished) settings = others;
    send(report::json_text(setting_json(tunable, outcome, settings)));
    save();
  }
}

std::string tuning_text(const report::Json& device) {
  bench::Sheet sheet{"",
                     "Settings",
                     "Changes are in the time of the cases that a setting affects.",
                     "lrrrl",
                     {{"setting", "default", "value", "change", "also tried"}}};
  bool finished = true;
  for (const report::Json& setting : device["settings"]) {
    std::vector<std::string> others;
    for (const report::Json& tried : setting["tried"]) {
      const std::string rejection = tried["rejection"];
      if (tried["value"] == setting["value"]) continue;
      others.push_back(
          fmt::format("{} ({})", tried["value"].dump(),
                      rejection.empty() ? bench::change_text(tried["ratio"]) : "rejected: " + rejection));
    }
    if (setting["finished"] == false) {
      others.emplace_back("out of time");
      finished = false;
    }
    sheet.rows.push_back({setting["name"], setting["default"].dump(), setting["value"].dump(),
                          setting["ratio"] == 1 ? "" : bench::change_text(setting["ratio"]),
                          fmt::format("{}", fmt::join(others, ", "))});
  }
  std::string text = sheet.text();
  if (device.contains("path")) {
    text +=
        fmt::format("\nTuning  {}\nFile    {}\n", bench::settings_text(device["tuning"].get<TunedSettings>()),
                    io::printable(device["path"].get<std::string>()));
  }
  if (!finished)
    text += "The time ran out. A larger " OPTION("budget") ", or " OPTION(
        "only") ", reaches the other settings.\n";
  return text + bench::ending_text(device["error"]);
}

}  // namespace

OptionList options_of(TuneOptions& options) {
  OptionBuilder add("Options");
  add.number("budget", options.budget, "Seconds for each device, with compiling", Range::above(0));
  add.texts("only", "A,B", options.only, "The settings that affect these workloads or cases (default: all)");
  add.toggle("reset", options.reset, "Go back to the defaults, and search no further");
  return add.list;
}

StudyResult tune_devices(const ContextOptions& where, const TuneOptions& options, const StudyHooks& hooks) {
  const StopScope stoppable(where.host);
  validate_ranges(options);
  bench::find_cases(options.only);  // A wrong name is bad input, and no failure of a device.
  report::Json devices = report::Json::array();
  std::vector<std::string> errors;
  for (const bench::DeviceResult& device : bench::devices_to_time(where, hooks)) {
    report::Json object{{"id", device.id},
                        {"name", device.name},
                        {"backend", device.backend},
                        {"driver", device.driver},
                        {"shape", device.shape},
                        {"error", ""},
                        {"settings", report::Json::array()}};
    const auto receive = [&](const std::string& line) {
      const auto message = report::Json::parse(line);
      if (message.contains("tried")) return object["settings"].push_back(message);
      object.update(message);
      report_progress(where.host, {"second", message["seconds"],
                                   static_cast<std::uint64_t>(std::min(options.budget, 1e9)), true});
    };
    try {
      hooks.isolate(
          [&](const TakeText& send) {
            tune_device(device.id, bench::options_for(device, where), options, send);
          },
          receive, options.budget);
    } catch (const Error& error) {
      check_stop();
      object["error"] = errors.emplace_back(error.what());
    }
    hooks.print(fmt::format("{}\n{}", bench::device_heading(device), tuning_text(object)));
    devices.push_back(object);
  }
  return {report::json_text({{"version", version()}, {"devices", devices}}), errors.empty(),
          errors.size() == devices.size() ? "no device could be tuned: " + errors.front() : ""};
}

}  // namespace equirun
