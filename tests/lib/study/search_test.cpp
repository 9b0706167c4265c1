#include "lib/study/search.hpp"

#include "tests/lib/study/fake_case.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::bench;

namespace {

constexpr TuningParameter tile{"tile", Shape::cpu, {1, 2, 4, 8}};

/// A search in which `timing` stands for the clock. It hears the value, the size, and how often it was asked of those.
struct Staged {
  explicit Staged(const std::function<PairedTiming(std::uint32_t, Size, int)>& timing,
                  int timings_left = 100) {
    std::map<std::pair<std::uint32_t, Size>, int> asked;
    const SearchRules rules{
        Size::medium,
        [&](const TimedCase& /*of*/, Size size, const TunedSettings& current,
            const TunedSettings& candidate) {
          CHECK(current == TunedSettings{{"other", 3}});
          CHECK(candidate.at("other") == 3);
          --timings_left;
          return timing(candidate.at("tile"), size, ++asked[{candidate.at("tile"), size}]);
        },
        [&] { return timings_left <= 0; }};
    outcome = search_values({&tile, 2, {&test::fake_case()}}, rules, settings);
  }

  [[nodiscard]] std::size_t value() const { return tile.in(settings, 2); }

  TunedSettings settings{{"other", 3}};
  SearchOutcome outcome;
};

PairedTiming larger_is_faster(std::uint32_t value, Size /*size*/, int /*time*/) {
  return {2.0 / value, 0.01};
}

}  // namespace

TEST_CASE("the search takes the fastest value") {
  const Staged search(larger_is_faster);
  CHECK(search.value() == 8);
  CHECK(search.outcome.finished);
  CHECK(search.outcome.attempts.size() == 3);
  CHECK(search.outcome.chosen->ratio == doctest::Approx(0.25));
}

TEST_CASE("the search passes over a value that is rejected, however fast") {
  const Staged search([](std::uint32_t value, Size /*size*/, int /*time*/) {
    return PairedTiming{2.0 / value, 0.01, value == 8 ? "it changes the digest" : ""};
  });
  CHECK(search.value() == 4);
  CHECK(search.outcome.attempts.back().rejection == "it changes the digest");
}

TEST_CASE("the default stays unless a gain is beyond the noise, comes twice, and holds at every size") {
  const auto refusal = [](const std::function<PairedTiming(Size, int)>& eight) {
    const Staged search([&](std::uint32_t value, Size size, int time) {
      return value == 8 ? eight(size, time) : PairedTiming{};
    });
    CHECK(search.settings.size() == 1);
    CHECK(search.outcome.finished);
    return search.outcome.attempts.back().rejection;
  };
  CHECK(refusal([](Size /*size*/, int /*time*/) { return PairedTiming{0.8, 0.25}; }).empty());
  CHECK(refusal([](Size /*size*/, int /*time*/) { return PairedTiming{0.98, 0}; }).empty());
  CHECK(refusal([](Size /*size*/, int time) { return PairedTiming{time == 1 ? 0.5 : 1}; }) ==
        "it was no faster a second time");
  CHECK(refusal([](Size size, int /*time*/) { return PairedTiming{size == Size::large ? 1.1 : 0.5}; }) ==
        "it slows large fake by 10%");
  CHECK(refusal([](Size size, int /*time*/) {
          return PairedTiming{0.5, 0, size == Size::small ? "wrong" : ""};
        }) == "wrong");
}

TEST_CASE("a value is not taken if the time runs out before it is confirmed") {
  for (const int timings : {0, 2, 5}) {
    const Staged search(larger_is_faster, timings);
    CHECK_FALSE(search.outcome.finished);
    CHECK(search.value() == 2);
  }
  CHECK(Staged(larger_is_faster, 6).value() == 8);
}

TEST_CASE(
    "a paired timing rejects settings that change the digest or fail, and needs the current ones to be "
    "right") {
  PairedTimer timer(find_device("cpu"), {}, [] { return true; });
  const TimedCase& fake = test::fake_case();
  CHECK(timer(fake, Size::small, {}, {{"harmless", 1}}).rejection.empty());
  CHECK(timer(fake, Size::small, {}, {{"wrong_from", 1}}).rejection == "it changes the digest of fake");
  CHECK(timer(fake, Size::small, {}, {{"fails", 1}}).rejection == "too much local memory");
  CHECK_FAILS(DeviceError, "has digest wrong", timer(fake, Size::small, {{"wrong_from", 1}}, {}));
}

TEST_CASE("a tuning parameter takes only its own values") {
  CHECK(tile.in({{"tile", 4}}, 2) == 4);
  for (const std::uint32_t foreign : {0, 3, 16}) CHECK(tile.in({{"tile", foreign}}, 2) == 2);
}
