// The listed cases on several devices in mixed shapes, and what those cases cannot show of a team.
#include "lib/study/suite.hpp"
#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/terms/partition.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/topics/device/plan.hpp"
#include "tests/lib/compute/distributed/teams.hpp"
#include "tests/lib/workloads/artmap/fixtures.hpp"

namespace equirun::test {

TEST_CASE("a team has the bits of one device, and those are near the reference's") {
  using enum workloads::Purpose;
  for (const workloads::Purpose purpose : {faults, rare_faults, team}) {
    for (const workloads::Case* each : bench::cases_for(purpose)) {
      INFO(each->name);
      Team devices = mixed_team();
      const workloads::Outcome alone = each->run(devices.devices().front());
      CHECK((each->run(devices) == alone));
      CHECK(all_worked(devices));
      CHECK(alone.error_against(each->run(Context::reference())) < 1e-4);
    }
  }
}

TEST_CASE("a corpus with enough documents for blocks has several shards in each") {
  const Corpus corpus = synthetic_corpus({.documents = 70'000, .words = 100, .most_tokens = 4});
  const topics::Division division({corpus, {.method = TopicMethod::lda_cvb, .topics = 3}}, 0, 0);
  CHECK(division.block_ends == std::vector<std::size_t>{4, 8, 12, 16, 20, 24, 28, 32});
}

TEST_CASE("a team keeps posts resident only if it is asked to") {
  const terms::SyntheticPosts posts(synthetic_corpus({.documents = 3001, .words = 2003, .most_tokens = 40}));
  for (const bool resident : {true, false}) {
    Team team = mixed_team();
    CHECK(terms::split_counter(team, posts.collection(), {}, {resident})->resident() == resident);
  }
}

TEST_CASE(
    "a team that is split by speed learns as one device does, and names a bad row by its place in the "
    "table") {
  Examples examples = synthetic_examples(crowded);
  Team team = mixed_team(TeamSplit::automatic);
  ArtmapEngine together(team);
  ArtmapEngine alone(team.devices().front());
  const ArtmapModel model = fitted(together, examples, {.members = 5});
  CHECK(model == fitted(alone, examples, {.members = 5}));
  CHECK(ArtmapPredictor(together, model).predict(examples, true).probabilities ==
        ArtmapPredictor(alone, model).predict(examples, true).probabilities);
  CHECK(team.members().front().speed.has_value());

  examples.features.row(250)[1] = NAN;
  Team even = mixed_team();
  ArtmapEngine divided(even);
  CHECK_FAILS(InputError, "feature 2 of row 251", ArtmapPredictor(divided, model).predict(examples));
}

}  // namespace equirun::test
