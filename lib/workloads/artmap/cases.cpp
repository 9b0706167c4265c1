#include <equirun/artmap.hpp>

#include "lib/base/digest.hpp"
#include "lib/base/parallel.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"
#include "lib/workloads/artmap/report.hpp"
#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/workload.hpp"

namespace equirun::workloads {

namespace {

/// The sum of eight uniform numbers, which is near enough to a standard normal one.
float nearly_normal(std::uint64_t stream, std::uint64_t element) {
  std::int32_t sum = -4 * 65535;
  for (const std::uint32_t word : host::random_bits(0, stream, element).word) {
    sum += static_cast<std::int32_t>((word >> 16) + (word & 0xFFFF));
  }
  return static_cast<float>(sum) * (1.2247449F / 65536);
}

struct ArtmapRun {
  ArtmapKernel kernel;
  artmap::Blobs blobs;
  ArtmapOptions options;
  bool has_costs = false;
};

/// For each run, learns its rows and then predicts them.
Outcome learning_outcome(const Context& context, const std::vector<ArtmapRun>& runs) {
  Outcome outcome;
  Digest digest;
  for (const auto& [kernel, blobs, options, has_costs] : runs) {
    const Examples examples = artmap::synthetic_examples(blobs);
    ArtmapEngine engine(context, kernel);
    ArtmapLearner learner(engine, ArtmapModel::blank(examples, options));
    const ArtmapTrace trace = learner.learn(examples);
    const ArtmapModel model = learner.model();
    Matrix costs = has_costs ? Matrix(blobs.classes, blobs.classes) : Matrix();
    for (std::size_t at = 0; at < costs.values().size(); ++at)
      costs.values()[at] = static_cast<float>(at * at % 97);
    const ArtmapPredictions found =
        ArtmapPredictor(engine, model, costs).predict(examples, blobs.targets == 0);
    digest.add_values(model.digest());
    digest.add_values(found.probabilities.values());
    outcome.add(trace.categories);
    outcome.add(found.classes);
    outcome.add(found.probabilities.values());
    for (const ArtmapPredictions* each : {&trace.predictions, &found}) {
      outcome.add(each->confidences);
      outcome.add(each->truth_probabilities);
      outcome.add(each->means.values());
    }
  }
  outcome.digest = digest.text();
  return outcome;
}

/// The classes overlap, but no choice is so close to a tie that rounding decides it.
std::vector<Case> artmap_cases() {
  const auto of = [](const std::vector<ArtmapRun>& runs) {
    return [=](const Context& context) { return learning_outcome(context, runs); };
  };
  using enum ArtmapKernel;
  const artmap::Blobs few{.features = 6, .blobs = 10, .rows_per_blob = 15, .deviation = 0.7F, .classes = 3};
  const artmap::Blobs many{.features = 40, .blobs = 50, .rows_per_blob = 8, .deviation = 0.7F, .classes = 30};
  artmap::Blobs numeric = many;
  numeric.targets = 2;
  const artmap::Blobs tiny{.features = 3, .blobs = 7, .rows_per_blob = 5, .deviation = 0.8F, .classes = 3};
  const artmap::Blobs wide{.features = 270, .blobs = 2, .rows_per_blob = 2, .targets = 1};
  return {{Purpose::check, "artmap", of({{compact, few}, {grid, few}})},
          {Purpose::faults, "artmap",
           of({{grid, many, {.members = 2}, true}, {compact, numeric, {.members = 2}}})},
          {Purpose::team, "artmap ensemble", of({{automatic, few, {.members = 5}}})},
          {Purpose::simulator, "artmap",
           of({{grid, tiny, {.max_categories = 14}}, {compact, wide, {.members = 2}}})}};
}

struct ArtmapData {
  explicit ArtmapData(Size size) {
    artmap::Blobs blobs{.features = by_size<std::size_t>(size, {32, 128, 256}),
                        .blobs = by_size<std::size_t>(size, {50, 250, 1000}),
                        .rows_per_blob = 40};
    training = artmap::synthetic_examples(blobs);
    blobs.draw = 1;
    fresh = artmap::synthetic_examples(blobs);
    // Some rows lie among all the blobs, so that not every probability is 0 or 1.
    for (std::size_t row = 0; row < fresh.size(); row += 7) {
      for (float& value : fresh.features.row(row)) value /= 16;
    }
  }

  [[nodiscard]] ArtmapModel learnt_by(ArtmapEngine& engine) const {
    ArtmapLearner learner(engine, ArtmapModel::blank(training, {}));
    learner.learn(training);
    return learner.model();
  }

  Examples training;
  Examples fresh;
};

/// Times training, with the upload of the rows and the download of the model.
class ArtmapLearnRunner : public Runner {
 public:
  ArtmapLearnRunner(Device& device, const ArtmapData& data) : data_(data), engine_(device) {}

  void reset() override { model_ = {}; }
  void run() override { model_ = data_.learnt_by(engine_); }
  std::string digest() override { return model_.digest(); }

  double error() override {
    ArtmapEngine reference(Context::reference());
    const ArtmapModel expected = data_.learnt_by(reference);
    const ArtCategories& own = model_.members.front().inputs;
    const ArtCategories& other = expected.members.front().inputs;
    if (own.counts != other.counts) return 1;
    return std::max(worst_error(own.means.values(), other.means.values()),
                    worst_error(own.squares.values(), other.squares.values()));
  }

 private:
  const ArtmapData& data_;
  ArtmapEngine engine_;
  ArtmapModel model_;
};

/// Times prediction, with the upload of the rows and the download of their classes.
class ArtmapPredictRunner : public Runner {
 public:
  ArtmapPredictRunner(Device& device, const ArtmapData& data)
      : rows_(data.fresh), engine_(device), model_(data.learnt_by(engine_)), predictor_(engine_, model_) {}

  void reset() override { found_ = {}; }
  void run() override { found_ = predictor_.predict(rows_); }

  std::string digest() override { return digest_of(found_.classes, found_.confidences); }

  double error() override {
    ArtmapEngine reference(Context::reference());
    const ArtmapPredictions expected = ArtmapPredictor(reference, model_).predict(rows_);
    return found_.classes == expected.classes ? worst_error(found_.confidences, expected.confidences) : 1;
  }

 private:
  const Examples& rows_;
  ArtmapEngine engine_;
  ArtmapModel model_;
  ArtmapPredictor predictor_;
  ArtmapPredictions found_;
};

template <class Typed>
Input artmap_input(Size size) {
  const auto data = std::make_shared<ArtmapData>(size);
  return input_for<Typed>(data->training.size(), data);
}

}  // namespace

Workload artmap_workload() {
  using namespace artmap::tunable;
  const auto programs = [](const KernelTarget& target,
                           const DeviceInfo& info) -> std::vector<ProgramVariant> {
    const artmap::Tuning usual = artmap::choose_tuning(target, info, ArtmapKernel::automatic);
    artmap::Tuning fast = usual;
    fast.target.math = Math::fast;
    fast.group_size = 64;
    return {{artmap::artmap_source(usual)}, {artmap::artmap_source(fast), "fast"}};
  };
  const auto tuning = [](const Device& device) -> std::vector<TuningDefault> {
    const artmap::Tuning usual = artmap::choose_tuning(device, ArtmapKernel::automatic);
    return {{&piece_mib_per_core},
            {&group_size, usual.group_size},
            {&scan_depth, usual.scan_depth},
            {&tile_buffers, usual.tile_buffers}};
  };
  return {
      .name = "artmap",
      .commands = {"artmap"},
      .cases = artmap_cases(),
      .timed_cases =
          {{"artmap-learn", "artmap", "rows", artmap_input<ArtmapLearnRunner>, {&group_size, &scan_depth}},
           {"artmap-predict",
            "artmap",
            "rows",
            artmap_input<ArtmapPredictRunner>,
            {&group_size, &tile_buffers, &piece_mib_per_core}}},
      .programs = programs,
      .tuning = tuning,
      .formats = {{store::artmap_model_name, artmap::describe_file}}};
}

}  // namespace equirun::workloads

equirun::Examples equirun::artmap::synthetic_examples(const Blobs& blobs) {
  const std::size_t rows = blobs.blobs * blobs.rows_per_blob;
  const std::size_t columns = blobs.features + blobs.targets;
  Matrix centres(blobs.blobs, columns);
  for (std::size_t index = 0; index < centres.values().size(); ++index)
    centres.values()[index] = workloads::nearly_normal(0, index);

  Examples examples{Matrix(rows, blobs.features), std::vector<std::uint32_t>(blobs.targets == 0 ? rows : 0),
                    Matrix(blobs.targets == 0 ? 0 : rows, blobs.targets)};
  parallel_for_each(rows, 0, [&](std::size_t row) {
    const std::size_t blob = row % blobs.blobs;
    for (std::size_t column = 0; column < columns; ++column) {
      (column < blobs.features ? examples.features.row(row)[column]
                               : examples.targets.row(row)[column - blobs.features]) =
          centres.row(blob)[column] +
          blobs.deviation * workloads::nearly_normal(1 + blobs.draw, row * columns + column);
    }
    if (blobs.targets == 0)
      examples.classes[row] = narrow<std::uint32_t>(blobs.classes == 0 ? blob : blob % blobs.classes);
  });
  return examples;
}
