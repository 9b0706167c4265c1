// Bayesian ARTMAP. With Math::exact, every result's bits depend on the rows and the options alone.
#pragma once

#include <cstdint>
#include <equirun/artmap_model.hpp>
#include <equirun/report.hpp>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace artmap {
class Engine;
class Predictor;
class Trainer;
}  // namespace artmap

/// `compact` trains a model within one group. `grid` spreads its scoring over the device.
enum class ArtmapKernel { automatic, compact, grid };

/// Runs ARTMAP in a context. It must outlive its learners and predictors, and its device or team must outlive it.
/// A learner cannot be used again after a stop.
class ArtmapEngine {
 public:
  explicit ArtmapEngine(const Context& context, ArtmapKernel kernel = ArtmapKernel::automatic);
  explicit ArtmapEngine(std::unique_ptr<artmap::Engine> engine);
  ArtmapEngine(ArtmapEngine&&) noexcept;
  ~ArtmapEngine();

  /// Nothing for the reference.
  [[nodiscard]] std::optional<Shape> shape() const;
  [[nodiscard]] const HostContext& context() const { return context_; }
  [[nodiscard]] artmap::Engine& internals() const { return *engine_; }

 private:
  HostContext context_;
  std::unique_ptr<artmap::Engine> engine_;
};

/// Each part has a value or a row for each row, or is empty.
struct ArtmapPredictions {
  std::vector<std::uint32_t> classes;
  std::vector<float> confidences;          ///< The probability of the class in `classes`.
  std::vector<float> truth_probabilities;  ///< That of the row's own class; 0 if it has none.
  Matrix probabilities;                    ///< Rows by classes, on request.

  Matrix means;    ///< Rows by targets, standardised as the examples are.
  Matrix spreads;  ///< Standard deviations, likewise.

  [[nodiscard]] std::size_t size() const { return classes.empty() ? means.rows() : classes.size(); }
};

/// What the first member did with each row that it learnt, in its order.
struct ArtmapTrace {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> categories;  ///< The one that learnt the row.
  /// Made just before learning, without probabilities or spreads. A blank model gives no class, and means of 0.
  ArtmapPredictions predictions;
};

/// Holds a model on the device while it learns. For one member, or for chunks, and without `shuffle`, it makes
/// no difference how the rows are cut into calls, or whether the model was saved in between.
class ArtmapLearner {
 public:
  ArtmapLearner(ArtmapEngine& engine, ArtmapModel start);
  ArtmapLearner(ArtmapLearner&&) noexcept;
  ~ArtmapLearner();

  /// The examples must fit the device. Throws InputError, having learnt none, if one lacks a value.
  /// A caller that reports the progress of a whole stream turns off `with_progress`.
  ArtmapTrace learn(const Examples& examples, bool with_progress = true);
  [[nodiscard]] ArtmapModel model() const;

 private:
  ArtmapEngine* engine_;
  std::unique_ptr<artmap::Trainer> trainer_;
};

/// Holds a model on the device to predict with. A row's prediction does not depend on the other rows.
class ArtmapPredictor {
 public:
  /// With `costs` (rows true, columns predicted), the class of least expected cost is chosen.
  ArtmapPredictor(ArtmapEngine& engine, const ArtmapModel& model, const Matrix& costs = {});
  ArtmapPredictor(ArtmapPredictor&&) noexcept;
  ~ArtmapPredictor();

  /// The examples need no classes or targets. Throws InputError for a feature that is not finite.
  ArtmapPredictions predict(const Examples& examples, bool with_probabilities = false);

 private:
  const ArtmapEngine* engine_;
  std::size_t features_;
  std::unique_ptr<artmap::Predictor> predictor_;
};

/// Predictions against the truth. Rows that lack it are passed over.
struct ArtmapScore {
  std::uint64_t rows = 0;
  std::uint64_t correct = 0;
  double log_losses = 0;  ///< A probability counts as at least 2^-23.
  /// By true class, then by predicted class.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> confusion;
  std::vector<double> squared_errors;  ///< For each target, standardised.

  /// Prediction `index` was made for `row` of the examples.
  void add(const ArtmapPredictions& predictions, std::size_t index, const Examples& examples,
           std::size_t row);
  void add(const ArtmapPredictions& predictions, const Examples& examples);

  [[nodiscard]] double accuracy() const { return static_cast<double>(correct) / static_cast<double>(rows); }
  [[nodiscard]] double log_loss() const { return log_losses / static_cast<double>(rows); }
  [[nodiscard]] double rmse(std::size_t target) const;
};

/// The values to try, in every combination. An empty list stands for those that suit the task.
struct ArtmapSearch {
  std::vector<double> widths;
  std::vector<double> lambdas;
  std::vector<double> min_probabilities;
};

/// Gives `options` with the values that did best in folds of the examples.
ArtmapOptions search_artmap(ArtmapEngine& engine, const Examples& examples, const ArtmapOptions& options,
                            const ArtmapSearch& search = {});

struct ArtmapFolds {
  static constexpr std::uint32_t limit = 1000;

  std::uint32_t folds = 5;
  std::optional<ArtmapSearch> search;  ///< Made for each fold, on its training rows alone.
  Matrix costs;
  bool with_probabilities = false;
};

/// Predicts each row by a model that learnt the other folds. They are stratified, and drawn by the seed.
ArtmapPredictions cross_validate_artmap(ArtmapEngine& engine, const Examples& examples,
                                        const ArtmapOptions& options, const ArtmapFolds& folds);

}  // namespace equirun
#pragma GCC visibility pop
