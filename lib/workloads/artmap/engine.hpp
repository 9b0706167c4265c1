// The interface that devices and the reference implement. The rest of ARTMAP is written once, on top of it.
#pragma once

#include <equirun/artmap.hpp>
#include <span>

namespace equirun::artmap {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Rows = std::vector<u32>;

/// An ART module with a map field. ARTb is one whose rows all have outcome 0.
struct Module {
  ArtmapOptions rule;  ///< Its width, lambda, min_probability, variance and max_categories apply.
  ArtCategories categories;
  std::vector<MapEntry> map_field;
};

/// ARTb, under a model's options.
Module target_module(ArtmapOptions options, ArtCategories categories);

/// The steps that one module is to take.
struct Lesson {
  Rows rows;
  std::vector<u32> outcomes;
  std::vector<u32> chosen;  ///< Filled in: the category that learnt each row.
};

/// Asks for what the first module would have predicted before each step.
struct Watch {
  u32 outcomes = 0;  ///< More than any that it knows or will meet; 0 asks for nothing.
  /// Gets classes, confidences and truth_probabilities, unless there is `on_votes`.
  ArtmapPredictions* guesses = nullptr;
  /// Gets each step's votes in turn, which are in proportion to the outcomes' probabilities.
  std::function<void(std::span<const std::int64_t>)> on_votes;
};

/// Modules with the same number of features, which learn side by side.
class Bank {
 public:
  virtual ~Bank() = default;

  /// A lesson for each module. `progress` may be empty.
  virtual void learn(const Matrix& rows, std::span<Lesson> lessons, const Watch& watch,
                     const std::function<void(double)>& progress) = 0;
  /// Without their rules.
  [[nodiscard]] virtual std::vector<Module> modules() = 0;
};

class Forecaster {
 public:
  virtual ~Forecaster() = default;
  virtual ArtmapPredictions predict(const Examples& examples, bool with_probabilities) = 0;
};

class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::optional<Shape> shape() const = 0;
  /// For the host's part; 0 uses every core.
  [[nodiscard]] virtual unsigned threads() const { return 1; }
  /// What one bank may take.
  [[nodiscard]] virtual u64 memory_bytes() const = 0;
  virtual std::unique_ptr<Bank> bank(std::size_t features, std::vector<Module> modules) = 0;
  virtual std::unique_ptr<Forecaster> forecaster(const ArtmapModel& model, const Matrix& costs) = 0;
};

/// Predictions for so many rows of that model, all zeros.
ArtmapPredictions blank_predictions(std::size_t rows, std::size_t classes, std::size_t targets,
                                    bool with_probabilities);

/// Copies predictions that were made for `rows` to those rows of `all`.
void place_predictions(const ArtmapPredictions& part, const Rows& rows, ArtmapPredictions& all);

/// Throws InputError, naming the first value that is not finite.
void require_finite(const Matrix& values, std::string_view what, unsigned threads = 1);

}  // namespace equirun::artmap
