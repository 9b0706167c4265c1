#include <equirun/check.hpp>
#include <equirun/version.hpp>

#include "lib/base/stop.hpp"
#include "lib/compute/opening/opening.hpp"
#include "lib/report/writer.hpp"
#include "lib/study/devices.hpp"
#include "lib/study/suite.hpp"

namespace equirun {

namespace {

using workloads::Outcome;
using workloads::Purpose;

/// Short float sums leave errors of some parts in a million; a wrong formula leaves parts in a hundred.
/// A driver's native functions may be coarser: Intel's CPU runtime leaves 5e-4 in cvb.
double tolerance_of(Math math) {
  return math == Math::exact ? 1e-4 : 2e-3;
}

CheckResult check_case(Device& device, const workloads::Case& each) {
  const Outcome found = each.run(device);
  const Math math = device.options().math;
  const double error = found.error_against(each.run(Context::reference()), math);
  if (found.is_exact())
    return {each.name, error == 0, error == 0 ? "equals the reference" : "differs from the reference"};
  if (error > tolerance_of(math))
    return {each.name, false, fmt::format("differs from the reference by {:.1e}", error)};
  if (const std::string stored = bench::stored_digest(each.name);
      math == Math::exact && found.digest != stored) {
    return {each.name, false,
            fmt::format("close to the reference, but digest {} is not {}", found.digest,
                        stored.empty() ? "stored" : stored)};
  }
  return {each.name, true, fmt::format("within {:.0e} of the reference, digest {}", error, found.digest)};
}

std::string context_name(const Context& context) {
  if (const Device* const device = context.device())
    return fmt::format("{}/{}", device->info().id, to_string(device->shape()));
  if (context.team() == nullptr) return "reference";
  std::vector<std::string> names;
  for (Device& device : context.team()->devices()) names.push_back(context_name(device));
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace

std::vector<CheckResult> self_test(Device& device) {
  std::vector<CheckResult> results;
  if (device.options().math == Math::exact) results.push_back(probe_arithmetic(device));
  for (const workloads::Case* each : bench::cases_for(Purpose::check)) {
    try {
      results.push_back(check_case(device, *each));
    } catch (const DeviceError& error) {  // A driver that fails one workload may still run the others.
      results.push_back({each->name, false, error.what()});
    }
  }
  return results;
}

StudyResult check_devices(const ContextOptions& where, const StudyHooks& hooks) {
  const StopScope stoppable(where.host);
  report::Json checks = report::Json::array();
  std::size_t failed = 0;
  std::string failure = "no device could run the checks";
  const auto check = [&](const DeviceInfo& info, Shape shape) {
    hooks.print(fmt::format("{} ({}), {} shape\n", info.id, info.name, to_string(shape)));
    DeviceOptions options = where.device_options();
    options.shape = shape;
    std::vector<CheckResult> results;
    try {
      Device device = opening::open_even_if_inexact(info, options);
      results = self_test(device);
      failure.clear();
    } catch (const DeviceError& error) {
      results = {{"device", false, error.what()}};
    }
    for (const auto& [name, passed, detail] : results) {
      failed += passed ? 0 : 1;
      checks.push_back({{"device", info.id},
                        {"shape", to_string(shape)},
                        {"name", name},
                        {"passed", passed},
                        {"detail", detail}});
      hooks.print(fmt::format("  {:<6}  {:<11}  {}\n", passed ? "ok" : "FAILED", name, detail));
    }
  };
  for (const auto& [info, own_shape] : bench::listed_devices(where)) {
    const std::optional<Shape> shape = own_shape ? own_shape : where.opening.shape;
    // A GPU runs the cpu shape only if asked, but a CPU is where most users can try both.
    if (!shape && info.own_shape() == Shape::cpu) check(info, Shape::cpu);
    check(info, shape.value_or(Shape::gpu));
  }
  hooks.print(fmt::format("\n{} passed, {} failed\n", checks.size() - failed, failed));
  return {report::json_text({{"version", version()}, {"passed", failed == 0}, {"checks", checks}}),
          failed == 0, failure};
}

StudyResult compare_cases(std::span<const Context> contexts, const StudyHooks& hooks) {
  const auto on_device = [](const Context& context) {
    return context.device() != nullptr || context.team() != nullptr;
  };
  const auto first = std::ranges::find_if(contexts, on_device);
  require(first != contexts.end(), "a comparison needs a device besides the reference");
  std::vector<std::vector<std::string>> rows{{"case"}};
  for (const Context& context : contexts) rows[0].push_back(context_name(context));
  report::Json cases = report::Json::array();
  std::vector<std::string> mismatches;
  for (const workloads::Case* each : bench::cases_for(Purpose::check)) {
    const Outcome base = each->run(*first);
    std::vector<std::string>& row = rows.emplace_back(1, each->name);
    report::Json runs = report::Json::array();
    bool passed = true;
    for (const Context& context : contexts) {
      const Outcome found = &context == &*first ? base : each->run(context);
      const double deviation = base.error_against(found);
      const bool by_bits = on_device(context) || base.is_exact();
      passed &= by_bits ? found == base : deviation <= tolerance_of(Math::exact);
      row.push_back(by_bits ? found.digest.substr(0, 8) : fmt::format("within {:.0e}", deviation));
      runs.push_back({{"device", context_name(context)}, {"digest", found.digest}, {"deviation", deviation}});
    }
    if (!passed) mismatches.push_back(each->name);
    cases.push_back({{"name", each->name}, {"passed", passed}, {"runs", runs}});
  }
  hooks.print(table_text(std::string(rows[0].size(), 'l'), rows));
  hooks.print(mismatches.empty() ? fmt::format("\nAll {} cases agree.\n", cases.size())
                                 : fmt::format("\nMISMATCH: {}.\n", fmt::join(mismatches, ", ")));
  return {report::json_text({{"version", version()}, {"passed", mismatches.empty()}, {"cases", cases}}),
          mismatches.empty()};
}

}  // namespace equirun
