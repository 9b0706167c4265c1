// The interface that devices and the reference implement. The rest of ARTMAP is written once, on top of it.
#pragma once

#include <equirun/artmap.hpp>
#include <equirun/team.hpp>
#include <span>

namespace equirun::artmap {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Rows = std::vector<u32>;

/// An ART module with its map field. ARTb is stored as a module whose rows all have outcome 0.
struct Module {
  ArtmapOptions options;  ///< Only width, lambda, min_probability, variance and max_categories apply.
  ArtCategories categories;
  std::vector<MapEntry> map_field;
};

/// Makes the ARTb module of a model with these options.
Module target_module(ArtmapOptions options, ArtCategories categories);

/// The rows that one module learns, in order. Learning one row is a step.
struct Sequence {
  Rows rows;
  std::vector<u32> outcomes;
  std::vector<u32> chosen;  ///< Output: the category that learnt each row.
};

/// A request for prequential predictions: what the first module predicts for each row just before learning it.
struct Prequential {
  u32 outcomes = 0;  ///< Exceeds every outcome, known or to come. 0 turns the request off.
  /// Receives classes, confidences and truth_probabilities, unless `on_votes` is set.
  ArtmapPredictions* predictions = nullptr;
  /// Receives each step's votes: integers in proportion to the outcomes' probabilities.
  std::function<void(std::span<const std::int64_t>)> on_votes;
};

/// Modules with the same number of features, which learn in parallel.
class ModuleSet {
 public:
  virtual ~ModuleSet() = default;

  /// Module i learns sequences[i]. `progress` may be empty.
  virtual void learn(const Matrix& rows, std::span<Sequence> sequences, const Prequential& prequential,
                     const std::function<void(double)>& progress) = 0;
  /// Copies the modules out, without their options.
  [[nodiscard]] virtual std::vector<Module> modules() = 0;
};

class Predictor {
 public:
  virtual ~Predictor() = default;
  virtual ArtmapPredictions predict(const Examples& examples, bool with_probabilities) = 0;
};

class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::optional<Shape> shape() const = 0;
  /// The most memory that one ModuleSet may take.
  [[nodiscard]] virtual u64 memory_bytes() const = 0;
  virtual std::unique_ptr<ModuleSet> module_set(std::size_t features, std::vector<Module> modules) = 0;
  virtual std::unique_ptr<Predictor> predictor(const ArtmapModel& model, const Matrix& costs) = 0;
};

std::unique_ptr<Engine> reference_engine();

/// An engine on several devices. A module must learn its rows in order, so training divides the modules among them:
/// ensemble members, folds and search candidates. Prediction divides the rows.
std::unique_ptr<Engine> split_engine(distributed::DeviceGroup& group, ArtmapKernel kernel);

/// For tests: the smallest gap between two scores, or two volumes, that the reference compares when the first member
/// learns the first row. If that gap is within rounding, a device may choose another category.
double reference_margin(const ArtmapModel& model, const Examples& examples);

/// Predictions that are all zeros.
ArtmapPredictions blank_predictions(std::size_t rows, std::size_t classes, std::size_t targets,
                                    bool with_probabilities);

/// Copies predictions that were made for `rows` to those rows of `all`.
void place_predictions(const ArtmapPredictions& part, const Rows& rows, ArtmapPredictions& all);

/// Throws InputError, naming the first value that is not finite.
void require_finite(const Matrix& values, std::string_view what, unsigned threads = 1);

}  // namespace equirun::artmap
