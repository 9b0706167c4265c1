#include <algorithm>
#include <equirun/artmap_tables.hpp>

#include "lib/bindings/python/bindings.hpp"

namespace equirun::python {

namespace {

using Features = nb::ndarray<nb::numpy, nb::ro, nb::ndim<2>, nb::c_contig>;
using Targets = nb::ndarray<nb::numpy, const double, nb::ndim<2>, nb::c_contig>;
using Costs = std::optional<nb::ndarray<nb::numpy, const float, nb::ndim<2>, nb::c_contig>>;

/// Keeps the arrays that `held` points into.
struct Arrays {
  Arrays(const Features& numbers, std::map<std::size_t, std::vector<std::string>> categories,
         const Targets& values, const Given<std::uint32_t>& codes, std::vector<std::string> labels)
      : held{.rows = numbers.shape(0),
             .width = numbers.shape(1),
             .categories = std::move(categories),
             .target_count = values.shape(1),
             .targets = {values.data(), values.size()},
             .classes = {codes.data(), codes.size()},
             .labels = std::move(labels)},
        features(numbers),
        targets(values),
        classes(codes) {
    require(with_elements<const float, const double>(features, [&](auto all) { held.features = all; }),
            "X must hold floats");
    require(targets.shape(0) == held.rows, "X has {} rows, and y has {}", held.rows, targets.shape(0));
  }

  HeldTable held;
  Features features;
  Targets targets;
  Given<std::uint32_t> classes;
};

/// A model from a file has only `fit.stored`.
struct FittedArtmap {
  ArtmapFit fit;
  std::optional<ArtmapTest> folds;

  [[nodiscard]] const StoredArtmap& stored() const { return fit.stored; }
  [[nodiscard]] const ArtmapTest* folds_or_null() const { return folds ? &*folds : nullptr; }
};

FittedArtmap load_fitted(const Path& path) {
  FittedArtmap fitted;
  fitted.fit.stored = load_artmap(path);
  return fitted;
}

// Both tables take the schema of `model`, unless it is null.

ArtmapTable table_of_file(Job& job, const FittedArtmap* model, const Path& path, const TableFormat& format,
                          const TableRoles& roles, const Path& scale_from, bool learning) {
  return job.run([&] {
    const HostContext& host = job.where.host;
    const TableReader::Use use = learning ? TableReader::Use::learn : TableReader::Use::predict;
    return ArtmapTable(model != nullptr
                           ? TableReader(path, format, model->stored().schema, use, roles.targets, host)
                           : TableReader(path, format, roles, scale_from, host),
                       path);
  });
}

ArtmapTable table_of_arrays(Job& job, const FittedArtmap* model, const Arrays& rows, const Arrays& sample,
                            const std::vector<std::string>& names) {
  if (model != nullptr) return {rows.held, model->stored().schema};
  return {rows.held, job.run([&] { return survey_table(rows.held, sample.held, names, job.where.host); })};
}

FittedArtmap learn_table(Job& job, const FittedArtmap* earlier, ArtmapTable& table, ArtmapTraining training,
                         const Path& checkpoint) {
  training.keep_samples = true;
  if (!checkpoint.empty())
    training.save = [&](const StoredArtmap& stored) { save_artmap(stored, checkpoint); };
  return job.run_on_devices([&](const Context& context) {
    ArtmapEngine engine(context, training.kernel);
    FittedArtmap fitted{
        fit_artmap(engine, table, training, earlier != nullptr ? &earlier->stored() : nullptr)};
    if (training.save) training.save(fitted.stored());
    return fitted;
  });
}

Matrix matrix_of(const Costs& costs) {
  if (!costs) return {};
  Matrix matrix(costs->shape(0), costs->shape(1));
  std::copy_n(costs->data(), costs->size(), matrix.values().begin());
  return matrix;
}

/// With `folds`, it cross-validates that training in place of testing the model.
ArtmapTest test_table(const FittedArtmap& model, Job& job, ArtmapTable& table, const Costs& costs,
                      const Path& predictions, const ArtmapTraining* folds) {
  ArtmapRequest request{matrix_of(costs), !predictions.empty(), true};
  return job.run_on_devices([&](const Context& context) {
    std::optional<ArtmapPredictionWriter> writer;
    if (!predictions.empty())
      request.take =
          std::bind_front(&ArtmapPredictionWriter::add, &writer.emplace(predictions, model.stored().schema));
    ArtmapEngine engine(context, folds != nullptr ? folds->kernel : ArtmapKernel::automatic);
    ArtmapTest test = folds != nullptr ? cross_validate_artmap(engine, table, *folds, request)
                                       : predict_artmap(engine, model.stored(), table, request);
    if (writer) writer->commit();
    return test;
  });
}

/// For each batch: classes, probabilities, means and spreads.
auto predict_table(const FittedArtmap& model, Job& job, ArtmapTable& table, const Costs& costs,
                   bool with_probabilities) {
  std::vector<ArtmapPredictions> batches;
  const ArtmapRequest request{matrix_of(costs), with_probabilities, false,
                              [&](ArtmapPredictions batch) { batches.push_back(std::move(batch)); }};
  job.run_on_devices([&](const Context& context) {
    ArtmapEngine engine(context);
    return predict_artmap(engine, model.stored(), table, request);
  });
  std::vector<std::tuple<Returned<std::uint32_t>, Returned<float>, Returned<float>, Returned<float>>> arrays;
  arrays.reserve(batches.size());
  for (ArtmapPredictions& batch : batches) {
    arrays.emplace_back(to_numpy(std::move(batch.classes)), to_numpy(std::move(batch.probabilities)),
                        to_numpy(std::move(batch.means)), to_numpy(std::move(batch.spreads)));
  }
  return arrays;
}

std::vector<std::string> feature_columns(const FittedArtmap& model) {
  std::vector<std::string> names;
  for (const TableColumn& column : model.stored().schema.columns) {
    if (column.role == TableColumn::Role::feature) names.push_back(column.name);
  }
  return names;
}

std::vector<std::pair<double, double>> target_scalings(const FittedArtmap& model) {
  std::vector<std::pair<double, double>> scalings;
  for (const TableColumn& column : model.stored().schema.targets()) {
    for (const Scaling& scaling : column.scalings) scalings.emplace_back(scaling.mean, scaling.scale);
  }
  return scalings;
}

void bind_tables(nb::module_& module) {
  bind_options<TableFormat>(module, "TableFormat");
  bind_options<TableRoles>(module, "TableRoles");
  nb::class_<Arrays>(module, "Arrays")
      .def(nb::init<const Features&, std::map<std::size_t, std::vector<std::string>>, const Targets&,
                    const Given<std::uint32_t>&, std::vector<std::string>>(),
           "features"_a, "categories"_a, "targets"_a, "classes"_a, "labels"_a);
  nb::class_<ArtmapTable>(module, "Table")
      .def_static("of_file", table_of_file, "job"_a, "model"_a.none(), "path"_a, "format"_a, "roles"_a,
                  "scale_from"_a, "learning"_a, nb::keep_alive<0, 1>())
      .def_static("of_arrays", table_of_arrays, "job"_a, "model"_a.none(), "rows"_a, "sample"_a, "names"_a,
                  nb::keep_alive<0, 3>());
}

}  // namespace

void bind_artmap(nb::module_& module) {
  using Fitted = const FittedArtmap&;
  nb::class_<FittedArtmap> model_class(module, "Artmap");
  bind_options<ArtmapOptions>(module, "ArtmapOptions");
  bind_options<ArtmapTraining>(module, "ArtmapTraining");
  bind_tables(module);
  nb::class_<ArtmapTest>(module, "ArtmapTest")
      .def(
          "describe", [](const ArtmapTest& test, Fitted model) { return describe(test, model.stored()); },
          "model"_a);

  bind_files(model_class, load_fitted,
             [](Fitted model, const Path& path) { save_artmap(model.stored(), path); });
  model_class
      .def_static("learn", learn_table, "job"_a, "earlier"_a.none(), "table"_a, "training"_a, "checkpoint"_a)
      .def("test", test_table, "job"_a, "table"_a, "costs"_a.none(), "predictions"_a, "folds"_a.none())
      .def("predict", predict_table, "job"_a, "table"_a, "costs"_a.none(), "with_probabilities"_a)
      .def(
          "read_costs",
          [](Fitted model, Job& job, const Path& path) {
            return to_numpy(
                job.run([&] { return read_costs(path, model.stored().schema, job.where.host.warn); }));
          },
          "job"_a, "path"_a)
      .def(
          "report",
          [](Fitted model, Job& job, const ArtmapTest* test) {
            return job.run(
                [&] { return artmap_report(model.fit, test != nullptr ? test : model.folds_or_null()); });
          },
          "job"_a, "test"_a.none())
      .def("describe", [](Fitted model) { return describe(model.stored()); })
      .def("describe_fit", [](Fitted model) { return describe(model.fit, model.folds_or_null()); })
      .def_rw("folds", &FittedArtmap::folds)
      .def_prop_ro("options", [](Fitted model) { return model.stored().model.options; })
      .def_prop_ro("digest", [](Fitted model) { return model.stored().model.digest(); })
      .def_prop_ro("categories", [](Fitted model) { return model.stored().model.categories(); })
      .def_prop_ro("rows", [](Fitted model) { return model.stored().model.rows; })
      .def_prop_ro("labels", [](Fitted model) { return model.stored().schema.classes; })
      .def_prop_ro("named", [](Fitted model) { return model.stored().schema.named; })
      .def_prop_ro("columns", feature_columns)
      .def_prop_ro("target_scalings", target_scalings);
}

}  // namespace equirun::python
