// A run goes from rows in the host's memory to a model, or to classes, in the host's memory.
#include <equirun/artmap.hpp>
#include <optional>

#include "lib/base/digest.hpp"
#include "lib/study/cases.hpp"
#include "lib/study/difference.hpp"
#include "lib/workloads/artmap/synthetic.hpp"

namespace equirun::bench {

namespace {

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

class ArtmapLearnJob : public Job {
 public:
  ArtmapLearnJob(Device& device, const ArtmapData& data) : data_(data), engine_(device) {}

  void reset() override { model_ = {}; }
  void run() override { model_ = data_.learnt_by(engine_); }
  std::string digest() override { return model_.digest(); }

  double error() override {
    ArtmapEngine reference = ArtmapEngine(Context::reference());
    const ArtmapModel expected = data_.learnt_by(reference);
    const ArtCategories& own = model_.members.front().inputs;
    const ArtCategories& other = expected.members.front().inputs;
    if (own.counts != other.counts) return 1;
    return std::max(worst_difference(own.means.values(), other.means.values()),
                    worst_difference(own.squares.values(), other.squares.values()));
  }

 private:
  const ArtmapData& data_;
  ArtmapEngine engine_;
  ArtmapModel model_;
};

class ArtmapPredictJob : public Job {
 public:
  ArtmapPredictJob(Device& device, const ArtmapData& data)
      : rows_(data.fresh), engine_(device), model_(data.learnt_by(engine_)), predictor_(engine_, model_) {}

  void reset() override { found_ = {}; }
  void run() override { found_ = predictor_.predict(rows_); }

  std::string digest() override { return digest_of(found_.classes, found_.confidences); }

  double error() override {
    ArtmapEngine reference = ArtmapEngine(Context::reference());
    const ArtmapPredictions expected = ArtmapPredictor(reference, model_).predict(rows_);
    return found_.classes == expected.classes ? worst_difference(found_.confidences, expected.confidences)
                                              : 1;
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

Input artmap_learn_input(Size size) {
  return artmap_input<ArtmapLearnJob>(size);
}

Input artmap_predict_input(Size size) {
  return artmap_input<ArtmapPredictJob>(size);
}

}  // namespace equirun::bench
