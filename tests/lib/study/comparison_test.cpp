#include "lib/study/comparison.hpp"

#include "lib/study/measure.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::bench;

namespace {

CaseResult timed_case(const std::string& size, const std::vector<double>& samples) {
  return {.name = "sort",
          .size = size,
          .amount = size.size(),
          .digest = "right",
          .expected_digest = "right",
          .seconds = Times{median(samples), spread(samples)},
          .samples = samples};
}

ResultsFile file_of(const std::string& backend, const std::vector<CaseResult>& cases,
                    const std::string& path = "a.json") {
  const DeviceResult device{
      .id = backend + ":0", .name = "Card", .backend = backend, .driver = "1", .type = "gpu", .cases = cases};
  return {path, {.suite = 1, .devices = {device}}};
}

Verdict verdict_of(const ResultsFile& before, const ResultsFile& after) {
  const Changes found = changes_since(Comparison({&before, 1}), Comparison({&after, 1}), 0.1);
  REQUIRE(found.changes.size() == 1);
  return found.changes[0].verdict;
}

}  // namespace

TEST_CASE("a change counts only beyond the tolerance and the noise") {
  const auto verdict = [](const std::vector<double>& before, const std::vector<double>& after) {
    return verdict_of(file_of("cuda", {timed_case("small", before)}),
                      file_of("cuda", {timed_case("small", after)}));
  };
  CHECK(verdict({99, 100, 101}, {119, 120, 121}) == Verdict::slower);
  CHECK(verdict({119, 120, 121}, {99, 100, 101}) == Verdict::faster);
  CHECK(verdict({99, 100, 101}, {107, 108, 109}) == Verdict::same);
  CHECK(verdict({90, 100, 110}, {119, 120, 121}) == Verdict::same);
  // One run shows that it can still be as fast.
  CHECK(verdict({99, 100, 101}, {98, 150, 150}) == Verdict::same);
}

TEST_CASE("a case that passed and now fails is a regression, under a new driver too") {
  const ResultsFile before = file_of("cuda", {timed_case("small", {1})});
  ResultsFile after = before;
  DeviceResult& device = after.results.devices[0];
  device.driver = "2";
  CHECK(verdict_of(before, after) == Verdict::same);
  device.cases[0].seconds.reset();
  CHECK(verdict_of(before, after) == Verdict::broken);
  device.cases.clear();
  device.error = "it did not open";
  CHECK(verdict_of(before, after) == Verdict::broken);
  device.name = "Another card";
  CHECK_FAILS(InputError, "has no time for any of these cases", verdict_of(before, after));
}

TEST_CASE("results of different suite versions are not compared") {
  std::vector files{file_of("cuda", {timed_case("small", {1})}),
                    file_of("cuda", {timed_case("small", {1})}, "b.json")};
  files[1].results.suite = 2;
  CHECK_FAILS(InputError, "a.json is of suite version 1 and b.json of version 2", Comparison(files));
  CHECK_FAILS(InputError, "are not compared", verdict_of(files[0], files[1]));
}

TEST_CASE(
    "devices are compared at the largest size that they share, and only by runs with the right digest") {
  std::vector files{
      file_of("cuda", {timed_case("tiny", {1}), timed_case("small", {2}), timed_case("largest", {3})}),
      file_of("opencl", {timed_case("tiny", {1}), timed_case("small", {8}), timed_case("largest", {9})},
              "b.json")};
  files[1].results.devices[0].cases[2].digest = "wrong";
  const Comparison comparison(files);
  REQUIRE(comparison.headline_cases(comparison.entries).size() == 1);
  const CaseResult& shared = *comparison.headline_cases(comparison.entries)[0];
  CHECK(shared.size == "small");
  CHECK(comparison.speed_up(comparison.entries[0], shared) == 4);
  CHECK(comparison.speed_up(comparison.entries[1], shared) == 1);
  CHECK_FALSE(comparison.speed_up(comparison.entries[1], *comparison.cases[2]));

  REQUIRE(comparison.disagreements().size() == 1);
  CHECK(comparison.disagreements()[0].labels_by_digest.at("wrong") ==
        std::vector<std::string>{"Card, OpenCL"});
  REQUIRE(comparison.opencl_and_cuda().size() == 1);
  CHECK(comparison.opencl_and_cuda()[0].second->label == "Card, CUDA");
}

TEST_CASE("like devices get labels that tell them apart") {
  std::vector files{file_of("cuda", {}), file_of("cuda", {}, "x/b.json"), file_of("cuda", {}),
                    file_of("opencl", {})};
  files[2].results.devices[0].driver = "2";
  std::string labels;
  const Comparison comparison(files);
  for (const Entry& entry : comparison.entries) labels += entry.label + "; ";
  CHECK(labels == "Card, CUDA, 1, a.json; Card, CUDA, 1, b.json; Card, CUDA, 2; Card, OpenCL; ");
}
