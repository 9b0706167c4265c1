#include "tests/conformance/faults.hpp"

#include <map>

#include "tests/support/devices.hpp"

namespace equirun::test {

const std::vector<const Case*>& fault_cases() {
  static const std::vector<const Case*> chosen = [] {
    std::vector<const Case*> cases = bench::cases_for(workloads::Purpose::faults);
    if (full_run())
      std::ranges::copy(bench::cases_for(workloads::Purpose::rare_faults), std::back_inserter(cases));
    return cases;
  }();
  return chosen;
}

const Case& fault_case(std::string_view name) {
  const auto found = std::ranges::find(fault_cases(), name, &Case::name);
  REQUIRE(found != fault_cases().end());
  return **found;
}

Outcome run_on(const Case& each, Device device) {
  Device closing = std::move(device);
  return each.run(closing);
}

const std::vector<Underlay>& underlays() {
  // Never freed, since a driver may be gone before the statics are.
  static const auto& all = *[] {
    for (const Case* each : fault_cases()) plain_outcome(*each);
    return new std::vector<Underlay>(tested_devices().begin(), tested_devices().end());
  }();
  return all;
}

const Outcome& plain_outcome(const Case& each) {
  static std::map<const Case*, Outcome> known;
  if (!known.contains(&each))
    known[&each] = run_on(each, Device(tested_devices().front(), {.cache_directory = ""}));
  return known[&each];
}

}  // namespace equirun::test
