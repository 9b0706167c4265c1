// Every workload, with each kind of call failing at each of its points.
#include <fmt/core.h>

#include "tests/conformance/faults.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {

namespace {

/// All of `count` calls in a full run, and otherwise a few from the first to the last.
std::vector<std::size_t> points_among(std::size_t count) {
  const std::size_t taken = full_run() ? count : std::min<std::size_t>(count, 4);
  std::vector<std::size_t> points(taken);
  for (std::size_t index = 1; index < taken; ++index) points[index] = index * (count - 1) / (taken - 1);
  return points;
}

/// It poses as a GPU, to get pinned memory, but keeps its own shape, so that its programs are already compiled.
Device gpu_like(const Underlay& underlay, Faults& faults, Warn warn = {}) {
  DeviceInfo posing = underlay.info;
  posing.type = DeviceType::gpu;
  return underlay.device(posing, faults, {.shape = underlay.info.own_shape(), .warn = std::move(warn)});
}

void check_report(const std::string& message, const Underlay& underlay, Call call) {
  const std::string device = fmt::format("{} ({}): ", underlay.info.id, underlay.info.name);
  const std::size_t cause = message.find(fmt::format(": injected {} fault", to_string(call)));
  CHECK_MESSAGE((message.starts_with(device) && cause != std::string::npos && cause > device.size()),
                message);
}

}  // namespace

TEST_CASE("a call that fails is reported with its device and step, and leaks nothing") {
  std::size_t runs = 0;
  for (const Underlay& underlay : underlays()) {
    for (const Case* each : fault_cases()) {
      INFO(underlay.info.id, ", ", each->name);
      Faults clean;
      REQUIRE(run_on(*each, gpu_like(underlay, clean)) == plain_outcome(*each));
      for (const Call call : every_call) {
        for (const std::size_t point : points_among(clean.count(call))) {
          INFO(to_string(call), " ", point);
          // Memory is asked for again, so it has to stay denied.
          Faults faults{
              .failing = call, .good_calls = point, .lasting = call == Call::allocate || point % 2 == 1};
          std::optional<Outcome> outcome;
          try {
            outcome = run_on(*each, gpu_like(underlay, faults));
          } catch (const DeviceError& error) {
            check_report(error.what(), underlay, call);
          }
          // Pinned memory only saves time, and queued work may be of no more use when it fails.
          if (call == Call::pin || (call == Call::run && outcome)) {
            CHECK(outcome == plain_outcome(*each));
          } else {
            CHECK_FALSE(outcome);
          }
          CHECK(faults.injected != 0);
          CHECK(faults.handles == 0);
          ++runs;
        }
      }
    }
  }
  MESSAGE(runs, " faults were injected");
}

TEST_CASE("a device that fails in a team stops all of it, and leaks nothing") {
  std::size_t runs = 0;
  for (const Underlay& underlay : underlays()) {
    for (const Case* each : fault_cases()) {
      INFO(underlay.info.id, ", ", each->name);
      const auto run = [&](Faults& first, Faults& second) {
        std::vector<Device> two;
        two.push_back(gpu_like(underlay, first));
        two.push_back(gpu_like(underlay, second));
        Team team(std::move(two), {}, TeamSplit::even);
        return each->run(team);
      };
      Faults leader, clean;
      REQUIRE(run(leader, clean) == plain_outcome(*each));
      for (const Call call : {Call::transfer, Call::order}) {
        for (const std::size_t point : points_among(clean.count(call))) {
          INFO(to_string(call), " ", point);
          Faults healthy, faults{.failing = call, .good_calls = point, .lasting = false};
          check_report(message_of<DeviceError>([&] { run(healthy, faults); }), underlay, call);
          CHECK(healthy.handles + faults.handles == 0);
          ++runs;
        }
      }
    }
  }
  MESSAGE(runs, " faults were injected");
}

TEST_CASE("an allocation that is denied once is made up for") {
  std::size_t runs = 0;
  for (const Underlay& underlay : underlays()) {
    for (const Case* each : fault_cases()) {
      INFO(underlay.info.id, ", ", each->name);
      Faults clean;
      static_cast<void>(run_on(*each, gpu_like(underlay, clean)));
      for (const std::size_t point : points_among(clean.count(Call::allocate))) {
        INFO("allocation ", point);
        Faults faults{.failing = Call::allocate, .good_calls = point, .lasting = false};
        CHECK(run_on(*each, gpu_like(underlay, faults)) == plain_outcome(*each));
        CHECK(faults.injected == 1);
        ++runs;
      }
    }
  }
  MESSAGE(runs, " faults were injected");
}

TEST_CASE("with less memory free than the device claims, smaller pieces give the same bits") {
  for (const Underlay& underlay : underlays()) {
    for (const Case* each : fault_cases()) {
      INFO(underlay.info.id, ", ", each->name);
      std::size_t rescues = 0;
      std::string refusal;
      for (std::uint64_t free_bytes = 16 << 20; refusal.empty();
           free_bytes = free_bytes / 5 * (full_run() ? 4 : 3)) {
        INFO(free_bytes, " bytes");
        Faults faults{.free_bytes = free_bytes};
        std::size_t warnings = 0;
        try {
          const auto warn = [&](const std::string& /*line*/) { ++warnings; };
          CHECK(run_on(*each, gpu_like(underlay, faults, warn)) == plain_outcome(*each));
          CHECK(warnings == (faults.injected != 0 ? 1 : 0));
          rescues += warnings;
        } catch (const DeviceError& error) {
          refusal = error.what();
        }
        CHECK(faults.handles == 0);
      }
      if (!each->name.ends_with("streamed")) CHECK(rescues != 0);
      CHECK_MESSAGE(refusal.find("K, but ") != std::string::npos, refusal);
    }
  }
}

}  // namespace equirun::test
