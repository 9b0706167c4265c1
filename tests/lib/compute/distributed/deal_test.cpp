#include <doctest/doctest.h>

#include <numeric>

#include "lib/compute/distributed/deal.hpp"

using namespace equirun::team;

namespace {

using Counts = std::vector<std::size_t>;

std::vector<Contender> separate(const std::vector<Pace>& paces) {
  std::vector<Contender> contenders;
  contenders.reserve(paces.size());
  for (const Pace& pace : paces) contenders.push_back({pace, contenders.size()});
  return contenders;
}

Counts best_counts(std::size_t parts, const std::vector<Contender>& contenders, double meeting_seconds = 0) {
  const auto meeting = [&](std::span<const std::size_t> working) {
    return working.size() > 1 ? meeting_seconds : 0;
  };
  return best_deal({&parts, 1}, contenders, meeting).parts.front();
}

}  // namespace

TEST_CASE("parts go by speed") {
  CHECK(best_counts(16, separate({{1}, {1}})) == Counts{8, 8});
  CHECK(best_counts(16, separate({{3}, {1}})) == Counts{4, 12});
  CHECK(best_counts(16, separate({{1, 6}, {1}})) == Counts{5, 11});
  CHECK(best_counts(3'000'000, separate({{2e-9}, {1e-9}})) == Counts{1'000'000, 2'000'000});
}

TEST_CASE("no other deal ends sooner") {
  const std::vector<Contender> three = separate({{1.3, 2}, {0.7, 0.1}, {4.1, 0, 3}});
  for (std::size_t parts = 1; parts < 40; ++parts) {
    double soonest = 1e9;
    for (std::size_t a = 0; a <= parts; ++a) {
      for (std::size_t b = 0; a + b <= parts; ++b) {
        soonest = std::min(soonest, std::max({three[0].pace.seconds(a), three[1].pace.seconds(b),
                                              three[2].pace.seconds(parts - a - b)}));
      }
    }
    const Deal deal = deal_among({&parts, 1}, three, Counts{0, 1, 2});
    CHECK(deal.seconds == doctest::Approx(soonest));
    CHECK(std::reduce(deal.parts[0].begin(), deal.parts[0].end()) == parts);
  }
}

TEST_CASE("a device that would not speed up the job gets nothing") {
  CHECK(best_counts(16, separate({{20}, {1}})) == Counts{0, 16});
  CHECK(best_counts(1000, separate({{1}, {50}})) == Counts{1000, 0});
  CHECK(best_counts(16, separate({{1}, {1}}), 7) == Counts{8, 8});
  CHECK(best_counts(16, separate({{1}, {1}}), 9) == Counts{16, 0});
  CHECK(best_counts(16, separate({{1}, {1}, {1}, {1}}), 9) == Counts{4, 4, 4, 4});
  CHECK(best_counts(5, separate({{1, 0, 100}, {1, 0, 100}})) == Counts{5, 0});
  CHECK(best_counts(16, {{{1.1}, 0}, {{1}, 0}, {{1}, 2}}) == Counts{0, 8, 8});
}

TEST_CASE("equal devices take turns at what a round leaves over") {
  const Deal deal = deal_among(Counts{4, 4, 4, 1, 1, 1}, separate({{}, {}, {}}), Counts{0, 1, 2});
  CHECK(deal.parts == std::vector<Counts>{{2, 1, 1}, {1, 2, 1}, {1, 1, 2}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
}

TEST_CASE("weights move the cuts, but leave each device a part") {
  const auto cut = [](const std::vector<Pace>& paces, const std::vector<double>& weights) {
    Deal deal = deal_among(Counts{weights.size()}, separate(paces), Counts{0, 1});
    cut_by_weight(deal, separate(paces), weights);
    return deal.parts.front();
  };
  CHECK(cut({{}, {}}, {3, 3, 1, 1, 1, 1, 1, 1}) == Counts{2, 6});
  CHECK(cut({{1}, {3}}, {3, 3, 1, 1, 1, 1, 1, 1}) == Counts{5, 3});
  CHECK(cut({{}, {}}, {100, 1, 1}) == Counts{1, 2});
  CHECK(cut({{}, {}}, {1, 1, 100}) == Counts{2, 1});
}
