#include <algorithm>
#include <equirun/artmap.hpp>
#include <numeric>

#include "lib/bindings/python/bindings.hpp"
#include "lib/data/table/held.hpp"
#include "lib/workloads/artmap/engine.hpp"

namespace equirun::python {

namespace {

using Features = nb::ndarray<nb::numpy, nb::ro, nb::ndim<2>, nb::c_contig>;
using Targets = nb::ndarray<nb::numpy, const double, nb::ndim<2>, nb::c_contig>;

/// Keeps the arrays that `held` points into.
struct Table {
  Table(const Features& numbers, std::map<std::size_t, std::vector<std::string>> categories,
        const std::optional<Targets>& given)
      : held{.rows = numbers.shape(0), .width = numbers.shape(1), .categories = std::move(categories)},
        features(numbers),
        targets(given) {
    require(with_elements<const float, const double>(features, [&](auto values) { held.features = values; }),
            "X must hold floats");
    if (!targets) return;
    require(targets->shape(0) == held.rows, "X has {} rows, and y has {}", held.rows, targets->shape(0));
    held.target_count = targets->shape(1);
    held.targets = {targets->data(), targets->size()};
  }

  table::HeldTable held;
  Features features;
  std::optional<Targets> targets;
};

ArtmapEngine artmap_engine(Team* team) {
  ArtmapEngine engine = team != nullptr ? ArtmapEngine(*team) : ArtmapEngine(Context::reference());
  engine.progress = [](double /*share*/) { check_stop(); };
  return engine;
}

void encode(Job& job, const Table& rows, const TableSchema& schema, std::size_t most,
            const std::function<void(Examples)>& take) {
  io::Warnings warnings;
  table::encode_held(rows.held, schema, most, take, warnings);
  warnings.report(job.warn());
}

StoredArtmap blank_artmap(Job& job, const Table& rows, const Table& sample,
                          const std::vector<std::string>& names, const ArtmapOptions& options) {
  return job.run([&] {
    io::Warnings warnings;
    const TableSchema schema = table::survey_held(rows.held, sample.held, names, warnings);
    warnings.report(job.warn());
    const Examples none{Matrix(0, schema.feature_scalings().size()), {}, Matrix(0, rows.held.target_count)};
    return StoredArtmap{ArtmapModel::blank(none, options), schema};
  });
}

/// Leaves `start` as it was, so that a failure loses nothing and other threads may go on predicting.
StoredArtmap learn_rows(const StoredArtmap& start, Job& job, const Table& rows,
                        const Given<std::uint32_t>& classes, const std::vector<std::string>& labels,
                        const std::optional<ArtmapSearch>& search, bool shuffle) {
  return job.run_on_team([&](Team* team) {
    StoredArtmap stored = start;
    stored.model.options.shuffle = shuffle;
    ArtmapEngine engine = artmap_engine(team);
    encode(job, rows, start.schema, SIZE_MAX, [&](Examples examples) {
      examples.classes.assign(classes.data(), classes.data() + classes.size());
      if (search) stored.model.options = search_artmap(engine, examples, stored.model.options, *search);
      ArtmapLearner learner(engine, std::move(stored.model));
      learner.learn(examples);
      stored.model = learner.model();
    });
    stored.schema.classes = labels;
    return stored;
  });
}

auto predict_rows(const StoredArtmap& stored, Job& job, const Table& rows, bool with_probabilities) {
  const ArtmapModel& model = stored.model;
  ArtmapPredictions all = job.run_on_team([&](Team* team) {
    ArtmapEngine engine = artmap_engine(team);
    ArtmapPredictor predictor(engine, model);
    ArtmapPredictions found =
        artmap::blank_predictions(rows.held.rows, model.classes, model.targets, with_probabilities);
    // Enough to fill a GPU, and little enough for Ctrl-C to be heard on a CPU.
    const std::size_t most =
        std::clamp<std::size_t>((std::size_t{1} << 33) / (model.categories() * model.features), 256, 1 << 16);
    std::uint32_t first = 0;
    encode(job, rows, stored.schema, most, [&](const Examples& examples) {
      artmap::Rows places(examples.size());
      std::iota(places.begin(), places.end(), first);
      first += static_cast<std::uint32_t>(places.size());
      artmap::place_predictions(predictor.predict(examples, with_probabilities), places, found);
    });
    return found;
  });
  return std::tuple(to_numpy(std::move(all.classes)), to_numpy(std::move(all.probabilities)),
                    to_numpy(std::move(all.means)), to_numpy(std::move(all.spreads)));
}

void bind_artmap_options(nb::module_& module) {
  nb::enum_<ArtmapVariance>(module, "ArtmapVariance")
      .value("floor", ArtmapVariance::floor)
      .value("published", ArtmapVariance::published);
  nb::class_<ArtmapOptions>(module, "ArtmapOptions")
      .def_static(
          "defaults",
          [](bool regress, ArtmapVariance variance) {
            return ArtmapOptions::defaults(regress ? Task::regress : Task::classify, variance);
          },
          "regress"_a, "variance"_a)
      .def_rw("width", &ArtmapOptions::width)
      .def_rw("variance_ratio", &ArtmapOptions::lambda)
      .def_rw("min_probability", &ArtmapOptions::min_probability)
      .def_rw("target_width", &ArtmapOptions::target_width)
      .def_ro("variance", &ArtmapOptions::variance)
      .def_rw("max_categories", &ArtmapOptions::max_categories)
      .def_rw("members", &ArtmapOptions::members)
      .def_rw("seed", &ArtmapOptions::seed);
  nb::class_<ArtmapSearch>(module, "ArtmapSearch")
      .def(nb::init<std::vector<double>, std::vector<double>, std::vector<double>>(), "widths"_a,
           "variance_ratios"_a, "min_probabilities"_a);
}

}  // namespace

void bind_artmap(nb::module_& module) {
  bind_artmap_options(module);
  nb::class_<Table>(module, "Table")
      .def(nb::init<const Features&, std::map<std::size_t, std::vector<std::string>>,
                    const std::optional<Targets>&>(),
           "features"_a, "categories"_a, "targets"_a.none());
  nb::class_<StoredArtmap> model_class(module, "Artmap");
  bind_files(model_class, load_artmap, save_artmap);
  model_class.def_static("blank", blank_artmap, "job"_a, "rows"_a, "sample"_a, "names"_a, "options"_a)
      .def("learn", learn_rows, "job"_a, "rows"_a, "classes"_a, "labels"_a, "search"_a.none(), "shuffle"_a)
      .def("predict", predict_rows, "job"_a, "rows"_a, "with_probabilities"_a)
      .def_prop_ro("options", [](const StoredArtmap& stored) { return stored.model.options; })
      .def_prop_ro("digest", [](const StoredArtmap& stored) { return stored.model.digest(); })
      .def_prop_ro("categories", [](const StoredArtmap& stored) { return stored.model.categories(); })
      .def_prop_ro("rows", [](const StoredArtmap& stored) { return stored.model.rows; })
      .def_prop_ro("labels", [](const StoredArtmap& stored) { return stored.schema.classes; })
      .def_prop_ro("named", [](const StoredArtmap& stored) { return stored.schema.named; })
      .def_prop_ro("columns",
                   [](const StoredArtmap& stored) {
                     std::vector<std::string> names;
                     for (const TableColumn& column : stored.schema.columns) {
                       if (column.role == TableColumn::Role::feature) names.push_back(column.name);
                     }
                     return names;
                   })
      .def_prop_ro("target_scalings", [](const StoredArtmap& stored) {
        std::vector<std::pair<double, double>> scalings;
        for (const TableColumn& column : stored.schema.targets()) {
          for (const Scaling& scaling : column.scalings) scalings.emplace_back(scaling.mean, scaling.scale);
        }
        return scalings;
      });
}

}  // namespace equirun::python
