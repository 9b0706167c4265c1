#include "tests/support/files.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "tests/lib/workloads/artmap/fixtures.hpp"

namespace equirun::test {

namespace {

constexpr const char* plants =
    "height,soil,kind,yield\n1,clay,oak,5.5\n2,sand,fir,7.25\n?,clay,oak,6\n9,loam,elm,1.5\n1.2,clay,fir,5\n";

StoredArtmap fitted_to_plants(const TableRoles& roles, const ArtmapOptions& options) {
  const TempDir folder;
  TableReader reader(folder.write("plants.csv", plants), {}, roles);
  ArtmapEngine engine = ArtmapEngine(Context::reference());
  const ArtmapModel model = fitted(engine, reader.read_rest(), options);
  return {model, reader.schema()};
}

}  // namespace

TEST_CASE("a model comes back from its file whole") {
  const TempDir folder;
  const std::string path = folder.path("model");
  for (const StoredArtmap& stored :
       {fitted_to_plants({.targets = {"kind"}},
                         {.width = 0.1 + 0.2, .variance = ArtmapVariance::published, .max_categories = 2}),
        fitted_to_plants({}, {.members = 3, .ensemble_by = EnsembleBy::chunks, .seed = UINT64_MAX})}) {
    save_artmap(stored, path);
    CHECK(store::TensorFile::format_of(path) == "equirun artmap model");
    const StoredArtmap loaded = load_artmap(path);
    CHECK(loaded.model == stored.model);
    CHECK(loaded.schema == stored.schema);
  }

  std::string bytes = read_file(path);
  CHECK_FAILS(InputError, "damaged", load_artmap(folder.write("short", bytes.substr(0, bytes.size() - 1))));
  bytes[bytes.size() - 20] ^= 1;
  CHECK_FAILS(InputError, "damaged", load_artmap(folder.write("altered", bytes)));
  CHECK_FAILS(InputError, "equirun topic model",
              load_artmap(EQUIRUN_STORED_DIR "/topic_model_v1.safetensors"));

  StoredArtmap mismatched = load_artmap(path);
  mismatched.schema.columns.erase(mismatched.schema.columns.begin());
  CHECK_FAILS(InputError, "disagree", save_artmap(mismatched, path));
  CHECK(load_artmap(path).model.rows == 5);
}

TEST_CASE("models of format 1 still open, and predict as they did") {
  const TempDir folder;
  const std::string table = folder.write("plants.csv", plants);
  ArtmapEngine engine = ArtmapEngine(Context::reference());
  const auto predict = [&](const StoredArtmap& stored) {
    return ArtmapPredictor(engine, stored.model)
        .predict(TableReader(table, {}, stored.schema, TableReader::Use::test).read_rest());
  };
  const StoredArtmap classifier = load_artmap(EQUIRUN_STORED_DIR "/artmap_classifier_v1.safetensors");
  CHECK(classifier.model.digest() == "2b2d639e3015c2c4300b02c161747958");
  CHECK(classifier.schema.classes == std::vector<std::string>{"oak", "fir", "elm"});
  CHECK(predict(classifier).classes == std::vector<std::uint32_t>{0, 1, 0, 2, 1});

  const StoredArtmap regressor = load_artmap(EQUIRUN_STORED_DIR "/artmap_regressor_v1.safetensors");
  CHECK(regressor.model.digest() == "501489614387706bb48540849edecdad");
  CHECK(regressor.model.options.members == 2);
  const Scaling yield = regressor.schema.targets()[0].scalings[0];
  CHECK(predict(regressor).means.row(3)[0] * yield.scale + yield.mean == doctest::Approx(1.5));
}

}  // namespace equirun::test
