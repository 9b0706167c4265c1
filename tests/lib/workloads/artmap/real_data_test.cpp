#include "tests/lib/workloads/artmap/fixtures.hpp"
#include "tests/support/files.hpp"

namespace equirun::test {

TEST_CASE("the defaults reach their accuracy on digits, with one digest") {
  struct Digits {
    const char *training, *test, *target;
    double accuracy;
    std::size_t categories;
    std::string digest;
  };
  for (const Digits& set :
       {Digits{"pendigits.tra", "pendigits.tes", "17", 0.96, 159, "456a611995b10ad33f1b878973fa77e1"},
        Digits{"zip.train.gz", "zip.test.gz", "1", 0.92, 1488, "543b3b956e94e70ac2176771c25972dc"}}) {
    const auto path = data_file(std::string("tables/") + set.training);
    if (!path) return;
    TableReader reader(*path, {}, {.targets = {set.target}});
    const Examples training = reader.read_rest();
    const Examples test = TableReader(*data_file(std::string("tables/") + set.test), {}, reader.schema(),
                                      TableReader::Use::test)
                              .read_rest();
    // The reference is slow, and so is a CPU in the gpu shape.
    const bool small = training.features.columns() < 100 || full_run();
    ArtmapEngine reference = ArtmapEngine(Context::reference());
    const ArtmapModel expected = small ? fitted(reference, training) : ArtmapModel();
    on_every_device([&](Device& device) {
      if (!small && test::skips_slow_shape(device)) return;
      for (const ArtmapKernel kernel : {ArtmapKernel::compact, ArtmapKernel::grid}) {
        ArtmapEngine engine(device, kernel);
        const ArtmapModel model = fitted(engine, training);
        if (small) CHECK(model.members[0].map_field == expected.members[0].map_field);
        CHECK(model.categories() == set.categories);
        CHECK(model.digest() == set.digest);
        ArtmapScore score;
        score.add(ArtmapPredictor(engine, model).predict(test), test);
        CHECK(score.accuracy() >= set.accuracy);
      }
    });
  }
}

TEST_CASE("steps on tables with ties, constant columns and gaps agree with the reference") {
  for (const char* name : {"car.data", "ionosphere.data", "vote.arff", "concrete.csv"}) {
    const std::string table = name;
    CAPTURE(table);
    const auto path = data_file("tables/" + table);
    if (!path) return;
    const Examples rows = rows_between(TableReader(*path, {}, {}).read_rest(), 0, full_run() ? 2000 : 300);
    on_every_engine([&](ArtmapEngine& engine) { checked_step_by_step(engine, rows, {}); });
  }
}

}  // namespace equirun::test
