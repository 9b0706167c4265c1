#include <fmt/core.h>

#include <equirun/check.hpp>
#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/shared_flags.hpp"

namespace equirun::cli {

namespace {

class CheckCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    const Flags flags = parent.command("check", "Run every workload's self-test on every device",
                                       "equirun check --device gpu", chosen);
    add_console_flags(flags, console_);
    add_device_flags(flags, choice_, console_, "all");
  }

  ExitStatus run() override {
    for (const auto& [info, own_shape] : every_device(choice_)) {
      // A GPU runs the cpu shape only if asked, but a CPU is where most users can try both.
      if (const std::optional<Shape> shape = own_shape ? own_shape : choice_.options.shape) {
        check(info, *shape);
        continue;
      }
      if (info.own_shape() == Shape::cpu) check(info, Shape::cpu);
      check(info, Shape::gpu);
    }
    if (console_.json) {
      print_json({{"version", version()}, {"passed", failed_ == 0}, {"checks", checks_}});
    } else {
      fmt::print("\n{} passed, {} failed\n", checks_.size() - failed_, failed_);
    }
    if (!any_ran_) throw DeviceError("no device could run the checks");
    return failed_ == 0 ? exit_done : exit_mismatch;
  }

 private:
  void check(const DeviceInfo& info, Shape shape) {
    if (!console_.json) fmt::print("{} ({}), {} shape\n", info.id, info.name, to_string(shape));
    std::fflush(stdout);
    DeviceOptions options = choice_.options;
    options.shape = shape;
    std::vector<CheckResult> results;
    try {
      Device device(info, options);
      results = self_test(device);
      any_ran_ = true;
    } catch (const DeviceError& error) {
      results = {{"device", false, error.what()}};
    }
    for (const CheckResult& result : results) {
      failed_ += result.passed ? 0 : 1;
      checks_.push_back({{"device", info.id},
                         {"shape", to_string(shape)},
                         {"name", result.name},
                         {"passed", result.passed},
                         {"detail", result.detail}});
      if (!console_.json)
        fmt::print("  {:<6}  {:<11}  {}\n", result.passed ? "ok" : "FAILED", result.name, result.detail);
    }
  }

  Console console_;
  DeviceChoice choice_;
  Json checks_ = Json::array();
  std::size_t failed_ = 0;
  bool any_ran_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() {
  return std::make_unique<CheckCommand>();
}

}  // namespace equirun::cli
