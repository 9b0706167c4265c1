#include <fmt/core.h>

#include <cmath>

#include "lib/study/measure.hpp"
#include "tests/lib/study/fake_case.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/skip.hpp"

using namespace equirun;
using namespace equirun::bench;

TEST_CASE("results of this suite version that were stored have this suite's digests") {
  const Results stored = read_results(EQUIRUN_STORED_DIR "/bench_results_v1.json");
  REQUIRE(stored.devices.size() == 1);
  const DeviceResult& device = stored.devices[0];
  CHECK(device.passed());
  CHECK(device.limits->flops_per_second > 0);
  CHECK(device.cases.front().kernels.front().name == "topic_update");
  if (stored.suite != suite_version) return test::skip("the stored results are of an earlier suite");
  for (const TimedCase* each : find_cases()) {
    const CaseResult wanted = describe(*each, Size::small);
    REQUIRE(device.find(wanted) != nullptr);
    CHECK(device.find(wanted)->digest == wanted.expected_digest);
  }
}

TEST_CASE("no time is kept unless every run has the digest") {
  const auto measured = [](const TunedSettings& tuning) {
    Device device("cpu", {.profile = true, .tuning = tuning});
    return measure(device, test::fake_case(), Size::small, {3, 3}, std::nullopt);
  };
  const CaseResult good = measured({{"wrong_from", 5}});
  CHECK(good.error.empty());
  CHECK(good.samples.size() == 3);
  CHECK(good.seconds->median == median(good.samples));
  CHECK(good.seconds->kernel == 0);
  REQUIRE(good.kernels.size() == 1);
  CHECK(good.kernels[0].is_transfer);
  CHECK(good.kernels[0].calls == 1);
  CHECK(good.kernels[0].bytes == sizeof(int));

  for (const std::uint32_t run : {1, 4}) {
    const CaseResult bad = measured({{"wrong_from", run}});
    CHECK(bad.error ==
          (run == 1 ? "run 1 has digest wrong, not the reference's" : "run 4 has digest wrong, not right"));
    CHECK_FALSE(bad.seconds);
    CHECK(bad.samples.empty());
  }
}

TEST_CASE("a kernel is held against the limit that it is nearest") {
  const Limits limits{.copy_bytes_per_second = 100, .flops_per_second = 1000, .launch_seconds = 0.25};
  const auto rated = [&](double calls, double bytes, double flops) {
    const KernelResult kernel = rate({"kernel", false, calls, 4, bytes, flops}, limits);
    return fmt::format("{} {}", kernel.limit, kernel.share);
  };
  CHECK(rated(1, 200, 1000) == "memory 0.5");
  CHECK(rated(1, 200, 3000) == "arithmetic 0.75");
  CHECK(rated(4, 50, 0) == "launches 0.25");
  CHECK(rate({"write", true, 1, 4, 200}, limits).limit.empty());
}

TEST_CASE("the limits are measured, within a small memory budget too") {
  test::on_every_device(
      [](Device& device) {
        const Limits limits = measure_limits(device);
        for (const double value :
             {limits.copy_bytes_per_second, limits.flops_per_second, limits.launch_seconds,
              limits.upload_bytes_per_second, limits.round_trip_seconds}) {
          CHECK(std::isnormal(value));
        }
      },
      {.memory_limit = 32 << 20, .profile = true});
}

TEST_CASE("an outlier moves neither the median nor the spread") {
  CHECK(median({4, 1, 2, 3}) == 2.5);
  CHECK(median({9, 10, 11, 8, 1000}) == 10);
  CHECK(spread({9, 10, 11, 8, 1000}) == doctest::Approx(0.14826));
  CHECK(spread({5}) == 0);
}

TEST_CASE("cases are found by their names and their workloads'") {
  CHECK(find_cases().size() == 13);
  std::string names;
  for (const TimedCase* each : find_cases(std::vector<std::string>{"scan", "lda", "lda-cvb"}))
    names += fmt::format("{} ", each->name);
  CHECK(names == "lda-stream lda-cvb scan ");
  CHECK_FAILS(InputError, "\"lad\" is no workload", find_cases(std::vector<std::string>{"lad"}));
}

TEST_CASE("the library benchmarks in its own process unless it is given another way") {
  std::string printed;
  const StudyResult result = bench_devices({.device = "cpu", .opening = {.memory_limit = 32 << 20}},
                                           {.only = {"scan"}, .size = Size::small, .repeats = 1},
                                           {.print = [&](const Message& text) { printed += text; }});
  CHECK((result.passed && result.failure.empty()));
  CHECK_CONTAINS(result.json, stored_digest("scan"));
  CHECK_CONTAINS(printed, stored_digest("scan").substr(0, 8) + " ok");
}

TEST_CASE("an outcome's error is its worst value's, or for whole numbers whether the digest differs") {
  using workloads::Outcome;
  CHECK(Outcome{"a", {0.5, 110}}.error_against({"b", {0.25, 100}}) == 0.25);
  CHECK(Outcome{"a", {0.25, 150}}.error_against({"b", {0.25, 100}}) == 0.5);
  CHECK(std::isinf(Outcome{"a", {NAN, 1}}.error_against({"a", {1, 1}})));
  CHECK(std::isinf(Outcome{"a", {1}}.error_against({"a", {1, 1}})));
  CHECK(Outcome{"a", {1}, {0.5}}.error_against({"b", {1}, {1}}) == 0.5);
  CHECK(Outcome{"a", {0.75}, {0.5}}.error_against({"b", {1}, {1}}, Math::fast) == 0.25);
  CHECK(Outcome{"a"}.error_against({"a"}) == 0);
  CHECK(Outcome{"a"}.error_against({"b"}) == 1);
}
