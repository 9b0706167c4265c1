#include <array>
#include <equirun/artmap_tables.hpp>

#include "tests/lib/workloads/artmap/fixtures.hpp"
#include "tests/support/files.hpp"

namespace equirun::test {

namespace {

/// Heights, with the classes "low" and "high".
HeldTable heights_in_memory() {
  static constexpr std::array<double, 6> heights{1, 9, 2, 8, 1.5, 7};
  static constexpr std::array<std::uint32_t, 6> classes{0, 1, 0, 1, 0, 1};
  return {.rows = 6,
          .width = 1,
          .features = std::span<const double>(heights),
          .classes = classes,
          .labels = {"low", "high"}};
}

ArtmapTable table_of(const HeldTable& held) {
  return {held, survey_table(held, held, {"height", "kind"})};
}

}  // namespace

TEST_CASE("a table in memory gives the model of its file, and classes are matched by label") {
  const TempDir folder;
  const std::string path =
      folder.write("t.csv", "height,kind\n1,low\n9,high\n2,low\n8,high\n1.5,low\n7,high\n");
  ArtmapEngine engine = ArtmapEngine(Context::reference());
  ArtmapTable file({path, {}, TableRoles{}}, path);
  ArtmapTable memory = table_of(heights_in_memory());
  const ArtmapFit fit = fit_artmap(engine, memory, {});
  const ArtmapFit expected = fit_artmap(engine, file, {});
  CHECK(fit.stored.model == expected.stored.model);
  CHECK(fit.stored.schema == expected.stored.schema);

  HeldTable renamed = heights_in_memory();
  renamed.labels = {"tiny", "high"};
  ArtmapTable others(renamed, fit.stored.schema);
  const ArtmapTest tested = predict_artmap(engine, fit.stored, others);
  CHECK(tested.score.accuracy() == 0.5);
  CHECK(tested.schema.classes == std::vector<std::string>{"low", "high", "tiny"});
  CHECK_FAILS(InputError, "model's schema", fit_artmap(engine, others, {}, &fit.stored));

  renamed.labels.pop_back();
  CHECK_FAILS(InputError, "not among its 1 labels", table_of(renamed));
  renamed.rows = 7;
  CHECK_FAILS(InputError, "7 rows", table_of(renamed));
}

TEST_CASE("the engine takes progress, warnings, memory and stopping from its context") {
  std::stop_source stop;
  std::map<std::string, std::uint64_t> done;
  std::string warning;
  const HostContext host{
      .progress = [&](const Progress& progress) { done[std::string(progress.unit)] = progress.done; },
      .warn = [&](const std::string& line) { warning = line; },
      .stop = stop.get_token()};
  ArtmapEngine engine(Context::reference(host));
  ArtmapTable table = table_of(heights_in_memory());
  const ArtmapFit fit = fit_artmap(engine, table, {.options = {.max_categories = 1}, .search = true});
  CHECK(done["search %"] == 100);
  CHECK(done["row"] >= 4);
  CHECK(warning.find("max_categories") != std::string::npos);
  CHECK_FAILS(InputError, "host_memory", table_of(heights_in_memory()).hold({.host_memory = 8}));

  stop.request_stop();
  CHECK_THROWS_AS(fit_artmap(engine, table, {}), Stopped);
  CHECK_THROWS_AS(predict_artmap(engine, fit.stored, table), Stopped);
  CHECK_THROWS_AS(cross_validate_artmap(engine, table, {.folds = 2}), Stopped);
}

}  // namespace equirun::test
