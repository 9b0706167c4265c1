#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"
#include "lib/workloads/artmap/training.hpp"

namespace equirun {

ArtmapEngine::ArtmapEngine(const Context& context, ArtmapKernel kernel) : context_(context) {
  if (Device* const device = context.device()) {
    engine_ = std::make_unique<artmap::DeviceEngine>(*device, artmap::choose_tuning(*device, kernel));
  } else {
    engine_ = context.team() != nullptr ? artmap::split_engine(context.team()->internals(), kernel)
                                        : artmap::reference_engine();
  }
}

ArtmapEngine::ArtmapEngine(std::unique_ptr<artmap::Engine> engine) : engine_(std::move(engine)) {}
ArtmapEngine::ArtmapEngine(ArtmapEngine&&) noexcept = default;
ArtmapEngine::~ArtmapEngine() = default;

std::optional<Shape> ArtmapEngine::shape() const {
  return engine_->shape();
}

ArtmapLearner::ArtmapLearner(ArtmapEngine& engine, ArtmapModel start) : engine_(&engine) {
  start.validate();
  std::vector<ArtmapModel> models;
  models.push_back(std::move(start));
  trainer_ = std::make_unique<artmap::Trainer>(engine.internals(), std::move(models));
}

ArtmapLearner::ArtmapLearner(ArtmapLearner&&) noexcept = default;
ArtmapLearner::~ArtmapLearner() = default;

ArtmapTrace ArtmapLearner::learn(const Examples& examples, bool with_progress) {
  HostContext context = engine_->context();
  if (!with_progress) context.progress = nullptr;
  const StopScope stoppable(context);
  artmap::check_examples(trainer_->first_model(), examples, context.threads);
  ArtmapTrace trace;
  trainer_->learn(examples, {artmap::first_rows(examples.size())}, &trace,
                  artmap::progress_in(context, "row", examples.size()));
  return trace;
}

ArtmapModel ArtmapLearner::model() const {
  return std::move(trainer_->models().front());
}

ArtmapPredictor::ArtmapPredictor(ArtmapEngine& engine, const ArtmapModel& model, const Matrix& costs)
    : engine_(&engine), features_(model.features) {
  model.validate();
  require(model.rows > 0, "the model has learnt nothing yet");
  if (costs.rows() != 0) {
    require(costs.rows() == model.classes && costs.columns() == model.classes,
            OPTION("costs") " has {} by {} numbers, and the model has {} classes", costs.rows(),
            costs.columns(), model.classes);
    require(std::ranges::all_of(costs.values(), [](float cost) { return cost >= 0 && std::isfinite(cost); }),
            "a cost must be finite and at least 0");
  }
  predictor_ = engine.internals().predictor(model, costs);
}

ArtmapPredictor::ArtmapPredictor(ArtmapPredictor&&) noexcept = default;
ArtmapPredictor::~ArtmapPredictor() = default;

ArtmapPredictions ArtmapPredictor::predict(const Examples& examples, bool with_probabilities) {
  const StopScope stoppable(engine_->context());
  check_stop();
  require(examples.features.columns() == features_, "the model has {} features, and the rows have {}",
          features_, examples.features.columns());
  require(examples.classes.empty() || examples.classes.size() == examples.size(),
          "there are {} classes for {} rows", examples.classes.size(), examples.size());
  return predictor_->predict(examples, with_probabilities);
}

void ArtmapScore::add(const ArtmapPredictions& predictions, std::size_t index, const Examples& examples,
                      std::size_t row) {
  if (!examples.classes.empty()) {
    const std::uint32_t truth = examples.classes[row];
    if (truth == Examples::no_class) return;
    const std::uint32_t predicted = predictions.classes[index];
    correct += predicted == truth ? 1 : 0;
    log_losses -= host::exact_log(std::max(predictions.truth_probabilities[index], 0x1p-23F));
    ++confusion[{truth, predicted}];
  } else {
    if (examples.targets.rows() == 0) return;
    const std::span<const float> truths = examples.targets.row(row);
    if (std::ranges::any_of(truths, [](float truth) { return std::isnan(truth); })) return;
    squared_errors.resize(truths.size());
    for (std::size_t target = 0; target < truths.size(); ++target) {
      const double error = double{predictions.means.row(index)[target]} - truths[target];
      squared_errors[target] += error * error;
    }
  }
  ++rows;
}

void ArtmapScore::add(const ArtmapPredictions& predictions, const Examples& examples) {
  for (std::size_t row = 0; row < examples.size(); ++row) add(predictions, row, examples, row);
}

double ArtmapScore::rmse(std::size_t target) const {
  return std::sqrt((target < squared_errors.size() ? squared_errors[target] : 0) / static_cast<double>(rows));
}

namespace artmap {

ArtmapPredictions blank_predictions(std::size_t rows, std::size_t classes, std::size_t targets,
                                    bool with_probabilities) {
  if (targets != 0) return {.means = Matrix(rows, targets), .spreads = Matrix(rows, targets)};
  return {std::vector<u32>(rows), std::vector<float>(rows), std::vector<float>(rows),
          with_probabilities ? Matrix(rows, classes) : Matrix()};
}

void place_predictions(const ArtmapPredictions& part, const Rows& rows, ArtmapPredictions& all) {
  for (std::size_t index = 0; index < part.classes.size(); ++index) {
    all.classes[rows[index]] = part.classes[index];
    all.confidences[rows[index]] = part.confidences[index];
    all.truth_probabilities[rows[index]] = part.truth_probabilities[index];
  }
  for (const auto table :
       {&ArtmapPredictions::probabilities, &ArtmapPredictions::means, &ArtmapPredictions::spreads}) {
    for (std::size_t index = 0; index < (part.*table).rows(); ++index)
      std::ranges::copy((part.*table).row(index), (all.*table).row(rows[index]).begin());
  }
}

void require_finite(const Matrix& values, std::string_view what, unsigned threads) {
  constexpr std::size_t part_size = std::size_t{1} << 20;
  const std::span<const float> all = values.values();
  std::atomic<bool> finite = true;
  parallel_for(divide_up(all.size(), part_size), threads, [&](std::size_t part, unsigned /*worker*/) {
    // Branch-free, so that it vectorises. Adding 1 to the exponent carries into the sign bit only for inf and NaN.
    u32 carries = 0;
    for (const float value :
         all.subspan(part * part_size, std::min(part_size, all.size() - part * part_size))) {
      carries |= (std::bit_cast<u32>(value) & 0x7F800000) + 0x00800000;
    }
    if (carries >> 31 != 0) finite = false;
  });
  if (finite) return;
  const auto found = std::ranges::find_if(values.values(), [](float value) { return !std::isfinite(value); });
  const std::size_t place = found - values.values().begin();
  reject("{} {} of row {} is {}", what, place % values.columns() + 1, place / values.columns() + 1, *found);
}

}  // namespace artmap

}  // namespace equirun
