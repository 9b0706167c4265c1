#include "lib/study/search.hpp"

#include "tests/lib/study/fake_case.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::bench;

namespace {

constexpr Knob tile_knob{"tile", Shape::cpu, {1, 2, 4, 8}};

/// A search in which `duel` stands for the clock. It hears the value, the size, and how often it was asked of those.
struct Staged {
  explicit Staged(const std::function<Duel(std::uint32_t, Size, int)>& duel, int duels_in_time = 100) {
    std::map<std::pair<std::uint32_t, Size>, int> asked;
    const SearchRules rules{
        Size::medium,
        [&](const Case& /*of*/, Size size, const TunedSettings& holder, const TunedSettings& challenger) {
          CHECK(holder == TunedSettings{{"other", 3}});
          CHECK(challenger.at("other") == 3);
          --duels_in_time;
          return duel(challenger.at("tile"), size, ++asked[{challenger.at("tile"), size}]);
        },
        [&] { return duels_in_time <= 0; }};
    outcome = turn_dial({&tile_knob, 2, {&test::fake_case}}, rules, settings);
  }

  [[nodiscard]] std::size_t value() const { return tile_knob.in(settings, 2); }

  TunedSettings settings{{"other", 3}};
  DialOutcome outcome;
};

Duel larger_is_faster(std::uint32_t value, Size /*size*/, int /*time*/) {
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
    return Duel{2.0 / value, 0.01, value == 8 ? "it changes the digest" : ""};
  });
  CHECK(search.value() == 4);
  CHECK(search.outcome.attempts.back().rejection == "it changes the digest");
}

TEST_CASE("the default stays unless a gain is beyond the noise, comes twice, and holds at every size") {
  const auto refusal = [](const std::function<Duel(Size, int)>& eight) {
    const Staged search(
        [&](std::uint32_t value, Size size, int time) { return value == 8 ? eight(size, time) : Duel{}; });
    CHECK(search.settings.size() == 1);
    CHECK(search.outcome.finished);
    return search.outcome.attempts.back().rejection;
  };
  CHECK(refusal([](Size /*size*/, int /*time*/) { return Duel{0.8, 0.25}; }).empty());
  CHECK(refusal([](Size /*size*/, int /*time*/) { return Duel{0.98, 0}; }).empty());
  CHECK(refusal([](Size /*size*/, int time) { return Duel{time == 1 ? 0.5 : 1}; }) ==
        "it was no faster a second time");
  CHECK(refusal([](Size size, int /*time*/) { return Duel{size == Size::large ? 1.1 : 0.5}; }) ==
        "it slows large fake by 10%");
  CHECK(refusal([](Size size, int /*time*/) {
          return Duel{0.5, 0, size == Size::small ? "wrong" : ""};
        }) == "wrong");
}

TEST_CASE("a value is not taken if the time runs out before it is confirmed") {
  for (const int duels : {0, 2, 5}) {
    const Staged search(larger_is_faster, duels);
    CHECK_FALSE(search.outcome.finished);
    CHECK(search.value() == 2);
  }
  CHECK(Staged(larger_is_faster, 6).value() == 8);
}

TEST_CASE("the referee rejects settings that change the digest or fail, and trusts no wrong holder") {
  Referee referee(find_device("cpu"), {}, [] { return true; });
  const Case& fake = test::fake_case;
  CHECK(referee(fake, Size::small, {}, {{"harmless", 1}}).rejection.empty());
  CHECK(referee(fake, Size::small, {}, {{"wrong_from", 1}}).rejection == "it changes the digest of fake");
  CHECK(referee(fake, Size::small, {}, {{"fails", 1}}).rejection == "too much local memory");
  CHECK_FAILS(DeviceError, "has digest wrong", referee(fake, Size::small, {{"wrong_from", 1}}, {}));
}

TEST_CASE("a knob takes only its own values") {
  CHECK(tile_knob.in({{"tile", 4}}, 2) == 4);
  for (const std::uint32_t foreign : {0, 3, 16}) CHECK(tile_knob.in({{"tile", foreign}}, 2) == 2);
}

TEST_CASE("every value of every knob keeps the digests") {
  test::on_every_device([](Device& device) {
    const std::vector<Dial> dials = dials_for(device);
    CHECK(dials.size() > 5);
    for (const Dial& dial : dials) CHECK_FALSE(dial.cases.empty());
    if (test::skips_slow_shape(device)) return;
    // The knobs all turn at once, from their least values to their greatest.
    for (const std::size_t place :
         test::full_run() ? std::vector<std::size_t>{0, 1, 2, 3, 4} : std::vector<std::size_t>{0}) {
      DeviceOptions options = device.options();
      options.tuning.emplace();
      for (const Dial& dial : dials) {
        const auto values = dial.knob->values();
        (*options.tuning)[std::string(dial.knob->name)] = values[std::min(place, values.size() - 1)];
      }
      Device tuned(device.info(), options);
      for (const Case& each : suite()) {
        INFO(std::string(each.name), " with value ", place);
        const Input input = each.generate(Size::small);
        const std::unique_ptr<Job> job = input.open(tuned);
        job->reset();
        job->run();
        CHECK(job->digest() == each.digests[0]);
      }
    }
  });
}
