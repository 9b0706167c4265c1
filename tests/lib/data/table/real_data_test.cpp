#include "tests/lib/data/table/tables.hpp"

namespace equirun::test {
namespace {

struct RealTable {
  const char* name;
  bool target_first;
  std::size_t rows;
  std::size_t features;
  std::size_t classes;
  const char* suspect = nullptr;  ///< The column that should be ignored.
};

TEST_CASE_FIXTURE(Tables, "published tables load as they are") {
  constexpr RealTable tables[] = {
      {"abalone.data", false, 4177, 10, 0},
      {"airfoil_self_noise.dat", false, 1503, 5, 0},
      {"auto-mpg.data", true, 398, 312, 0, "9"},
      {"balance-scale.data", true, 625, 4, 3},
      {"breast-cancer-wisconsin.data", false, 699, 10, 2, "1"},
      {"bupa.data", false, 345, 6, 2},
      {"car.data", false, 1728, 21, 4},
      {"concrete.csv", false, 1030, 8, 0},
      {"glass.data", false, 214, 10, 6, "1"},
      {"hayes-roth.data", false, 132, 5, 3, "1"},
      {"heart_scale", false, 270, 13, 2},
      {"ionosphere.data", false, 351, 34, 2},
      {"iris.data", false, 150, 4, 3},
      {"kr-vs-kp.data", false, 3196, 73, 2},
      {"pendigits.tra", false, 7494, 16, 10},
      {"pima-indians-diabetes.data", false, 768, 8, 2},
      {"segmentation.test", true, 2100, 19, 7},
      {"vote.arff", false, 435, 48, 2},
      {"wine.data", true, 178, 13, 3},
      {"zip.test.gz", true, 2007, 256, 10},
  };
  for (const RealTable& table : tables) {
    const auto path = data_file(std::string("tables/") + table.name);
    if (!path) return;
    INFO(*path);
    warnings.clear();
    TableRoles roles;
    if (table.target_first) roles.targets = {"1"};
    TableReader reader(*path, format, roles);
    rows = reader.read_rest();
    CHECK(rows.size() == table.rows);
    CHECK(rows.features.columns() == table.features);
    CHECK(reader.schema().classes.size() == table.classes);
    const std::size_t advice = warnings.find("ignore");
    CHECK((advice == std::string::npos ? "" : warnings.substr(advice + 7, 1)) ==
          (table.suspect ? table.suspect : ""));
    CHECK(advice == warnings.rfind("ignore"));
    CHECK(same_examples(TableReader(*path, format, reader.schema(), Use::test).read_rest(), rows));
  }
}

TEST_CASE("published test tables fit their training tables") {
  const auto check = [](const std::string& train, const std::string& test, const TableRoles& roles,
                        std::size_t rows) {
    const auto train_path = data_file("tables/" + train);
    const auto test_path = train_path ? data_file("tables/" + test) : std::nullopt;
    if (!test_path) return;
    INFO(train);
    TableReader learner(*train_path, {}, roles);
    learner.read_rest();
    TableReader tester(*test_path, {}, learner.schema(), Use::test);
    CHECK(tester.read_rest().size() == rows);
    CHECK(tester.schema() == learner.schema());
  };
  check("segmentation.data", "segmentation.test", {.targets = {"1"}}, 2100);
  check("hayes-roth.data", "hayes-roth.test", {.ignore = {"1"}}, 28);
  check("zip.train.gz", "zip.test.gz", {.targets = {"1"}}, 2007);
  check("kr-vs-kp.arff", "kr-vs-kp.data", {}, 3196);
  check("pendigits.tra", "pendigits.tes", {}, 3498);
}

}  // namespace
}  // namespace equirun::test
