#include <doctest/doctest.h>

#include <numeric>

#include "lib/compute/distributed/calibration.hpp"

namespace equirun::distributed {

namespace {

using Counts = std::vector<std::size_t>;
using Throughputs = std::vector<Throughput>;

Counts indices(std::size_t count) {
  Counts all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// The parts that each device gets of one round. By default each is hardware of its own.
Counts chosen_counts(std::size_t parts, const Throughputs& devices, double exchange_seconds = 0,
                     Counts hardware = {}) {
  if (hardware.empty()) hardware = indices(devices.size());
  const DivisibleWork work{{parts}};
  return assign(work, devices, choose_devices(work, devices, hardware, exchange_seconds)).parts.front();
}

}  // namespace

TEST_CASE("parts go by throughput") {
  CHECK(chosen_counts(16, {{1}, {1}}) == Counts{8, 8});
  CHECK(chosen_counts(16, {{1}, {3}}) == Counts{4, 12});
  CHECK(chosen_counts(3'000'000, {{1e9}, {2e9}}) == Counts{1'000'000, 2'000'000});
}

TEST_CASE("no other assignment ends sooner") {
  const Throughputs three{{1.3}, {0.7}, {4.1}};
  for (std::size_t parts = 1; parts < 40; ++parts) {
    double soonest = 1e9;
    for (std::size_t a = 0; a <= parts; ++a) {
      for (std::size_t b = 0; a + b <= parts; ++b)
        soonest = std::min(
            soonest, std::max({three[0].seconds(a), three[1].seconds(b), three[2].seconds(parts - a - b)}));
    }
    const Assignment found = assign({{parts}}, three, indices(3));
    CHECK(found.seconds == doctest::Approx(soonest));
    CHECK(std::reduce(found.parts[0].begin(), found.parts[0].end()) == parts);
  }
}

TEST_CASE("a CPU beside far faster GPUs stays idle") {
  CHECK(chosen_counts(16, {{1}, {20}}) == Counts{0, 16});
  CHECK(chosen_counts(100'000, {{100}, {1}}) == Counts{100'000, 0});
  CHECK(chosen_counts(100'000, {{100}, {1}, {100}}) == Counts{50'000, 0, 50'000});
}

TEST_CASE("of two drivers of one piece of hardware, only the faster works") {
  CHECK(chosen_counts(16, {{0.9}, {1}, {1}}, 0, {0, 0, 2}) == Counts{0, 8, 8});
}

TEST_CASE("work that does not fill one device is not divided") {
  CHECK(chosen_counts(5, {{100, 1}, {100, 1}}) == Counts{5, 0});
  CHECK(chosen_counts(5, {{100, 3}, {8, 1}}) == Counts{0, 5});
  CHECK(chosen_counts(400, {{100, 1}, {100, 1}}) == Counts{200, 200});
}

TEST_CASE("devices work together only if they save more than the exchange takes") {
  CHECK(chosen_counts(16, {{1}, {1}}, 7) == Counts{8, 8});
  CHECK(chosen_counts(16, {{1}, {1}}, 9) == Counts{16, 0});
  CHECK(chosen_counts(16, Throughputs(4), 9) == Counts{4, 4, 4, 4});
  CHECK(choose_devices({{8, 8}}, Throughputs(2), indices(2), 3) == Counts{0, 1});
  CHECK(choose_devices({{8, 8}}, Throughputs(2), indices(2), 7) == Counts{0});
}

TEST_CASE("equal ranks all work, if there are parts for them") {
  for (const std::size_t ranks : {2, 4, 8, 16})
    CHECK(chosen_counts(16, Throughputs(ranks), 0.2) == Counts(ranks, 16 / ranks));
}

TEST_CASE("equal devices take turns at what a round leaves over") {
  CHECK(assign({{4, 4, 4, 1, 1, 1}}, Throughputs(3), indices(3)).parts ==
        std::vector<Counts>{{2, 1, 1}, {1, 2, 1}, {1, 1, 2}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
}

TEST_CASE("weights move the cuts, but leave each device a part") {
  const auto cut = [](const Throughputs& devices, const std::vector<double>& weights) {
    return assign({.rounds = {weights.size()}, .weights = weights}, devices, indices(2)).parts.front();
  };
  CHECK(cut({{1}, {1}}, {3, 3, 1, 1, 1, 1, 1, 1}) == Counts{2, 6});
  CHECK(cut({{3}, {1}}, {3, 3, 1, 1, 1, 1, 1, 1}) == Counts{5, 3});
  CHECK(cut({{1}, {1}}, {100, 1, 1}) == Counts{1, 2});
  CHECK(cut({{1}, {1}}, {1, 1, 100}) == Counts{2, 1});
}

TEST_CASE("noise does not tell equal devices apart, but a large difference does") {
  std::vector<TeamMember> members(4);
  members[3].device.name = "another model";
  const Throughputs equal = equalize(Throughputs{{8}, {10}, {4}, {9}}, members, 16);
  std::vector<double> rates(equal.size());
  std::ranges::transform(equal, rates.begin(), &Throughput::parts_per_second);
  CHECK(rates == std::vector<double>{10, 10, 4, 9});
}

}  // namespace equirun::distributed
