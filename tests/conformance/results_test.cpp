// Every listed case against the reference and the stored digests.
#include <fmt/core.h>

#include <equirun/check.hpp>
#include <set>

#include "lib/study/search.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/skip.hpp"

namespace equirun::test {

using workloads::Purpose;

namespace {

std::unique_ptr<bench::Runner> after_a_run(const bench::Input& input, Device& device) {
  std::unique_ptr<bench::Runner> runner = input.open(device);
  runner->reset();
  runner->run();
  return runner;
}

void check_timed_case(Device& device, const bench::TimedCase& each) {
  if (skips_slow_shape(device)) return;
  for (const bench::Size size : std::span(bench::all_sizes).first(full_run() ? bench::all_sizes.size() : 1)) {
    const bench::Input input = each.generate(size);
    const auto runner = after_a_run(input, device);
    const std::string digest = runner->digest();
    const double error = runner->error();
    INFO(fmt::format("{} {}: error {:.1e}, digest {}", each.name, bench::size_name(size), error, digest));
    CHECK(error < 1e-4);
    CHECK(digest == bench::required_digest(each, size, *runner));
    runner->reset();
    CHECK(runner->digest() != digest);
  }
}

}  // namespace

TEST_CASE("each workload has cases for every part of this suite, and no two share a digest's name") {
  std::set<std::string> workload_names, case_names;
  for (const workloads::Workload& workload : workloads::all()) {
    INFO(workload.name);
    CHECK(workload_names.insert(workload.name).second);
    std::set<Purpose> purposes;
    for (const workloads::Case& each : workload.cases) {
      purposes.insert(each.purpose);
      if (each.purpose == Purpose::check) CHECK(case_names.insert(each.name).second);
    }
    for (const bench::TimedCase& each : workload.timed_cases) CHECK(case_names.insert(each.name).second);
    CHECK((purposes.contains(Purpose::simulator) && !workload.timed_cases.empty()));
    // The other workloads run the primitives in those parts.
    if (workload.name != "primitives")
      CHECK((purposes.contains(Purpose::check) && purposes.contains(Purpose::faults)));
  }
  CHECK(workload_names.contains("toy"));
}

TEST_CASE("the self-test passes, with exact and with fast arithmetic") {
  for (const Math math : {Math::exact, Math::fast}) {
    on_every_device(
        [&](Device& device) {
          if (math == Math::fast && skips_slow_shape(device)) return;
          const std::vector<CheckResult> results = self_test(device);
          CHECK(results.size() == bench::cases_for(Purpose::check).size() + (math == Math::exact ? 1 : 0));
          for (const CheckResult& result : results)
            CHECK_MESSAGE(result.passed, result.name, ": ", result.detail);
        },
        {.math = math});
  }
}

TEST_CASE("each timed case matches the reference, and has its stored digest") {
  if (!full_run()) skip("the suite's medium and large sizes against the reference; set EQUIRUN_TEST_FULL");
  for (const bench::TimedCase* each : bench::find_cases()) {
    SUBCASE(each->name.c_str()) {
      on_every_device([&](Device& device) { check_timed_case(device, *each); });
    }
  }
}

TEST_CASE("every value of every tuning parameter keeps the digests") {
  on_every_device([](Device& device) {
    const std::vector<bench::Tunable> tunables = bench::tunables_of(device);
    CHECK(tunables.size() > 5);
    for (const bench::Tunable& tunable : tunables) CHECK_FALSE(tunable.cases.empty());
    if (skips_slow_shape(device)) return;
    // They all change at once, from their least values to their greatest.
    for (std::size_t place = 0; place < (full_run() ? TuningParameter().listed.size() : 1); ++place) {
      DeviceOptions options = device.options();
      options.tuning.emplace();
      for (const bench::Tunable& tunable : tunables) {
        const auto values = tunable.parameter->values();
        (*options.tuning)[std::string(tunable.parameter->name)] = values[std::min(place, values.size() - 1)];
      }
      Device tuned(device.info(), options);
      for (const bench::TimedCase* each : bench::find_cases()) {
        INFO(each->name, " with value ", place);
        const bench::Input input = each->generate(bench::Size::small);
        const auto runner = after_a_run(input, tuned);
        CHECK(runner->digest() == bench::required_digest(*each, bench::Size::small, *runner));
      }
    }
  });
}

}  // namespace equirun::test
