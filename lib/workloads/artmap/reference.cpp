#include <algorithm>
#include <cmath>

#include "lib/base/arithmetic.hpp"
#include "lib/base/host_memory.hpp"
#include "lib/workloads/artmap/training.hpp"

namespace equirun::artmap {

namespace {

using Row = std::vector<double>;

/// Clamps each value to Examples::max_magnitude, as the kernels do.
Row clamped(std::span<const float> row) {
  std::vector<double> values;
  for (const float value : row)
    values.push_back(std::clamp(value, -Examples::max_magnitude, Examples::max_magnitude));
  return values;
}

struct Decision {
  u32 category = 0;   ///< Equals the number of categories if the row starts a new one.
  double margin = 0;  ///< The smallest gap in any comparison that decided the choice.
};

/// One ART module with its map field, by the textbook formulas in double precision.
class Art {
 public:
  explicit Art(const Module& module) : options_(module.options) {
    const ArtCategories& stored = module.categories;
    for (std::size_t j = 0; j < stored.size(); ++j) {
      const auto means = stored.means.row(j);
      const auto squares = stored.squares.row(j);
      categories_.push_back(
          {stored.counts[j], {means.begin(), means.end()}, {squares.begin(), squares.end()}});
      categories_.back().derive(options_);
    }
    for (const MapEntry& entry : module.map_field)
      categories_[entry.category].outcomes[entry.outcome] = entry.count;
  }

  [[nodiscard]] std::vector<double> scores(const Row& row) const {
    std::vector<double> all;
    all.reserve(categories_.size());
    for (const Gaussian& category : categories_) all.push_back(category.score(row));
    return all;
  }

  /// P(outcome | row), or zeros if there is no category.
  [[nodiscard]] std::vector<double> posterior(const std::vector<double>& scores, std::size_t outcomes) const {
    std::vector<double> probabilities(outcomes);
    if (scores.empty()) return probabilities;
    const double top = std::ranges::max(scores);
    double total = 0;
    for (const double score : scores) total += std::exp(score - top);
    for (std::size_t j = 0; j < scores.size(); ++j) {
      for (const auto& [outcome, count] : categories_[j].outcomes) {
        probabilities[outcome] += std::exp(scores[j] - top) / total * count / categories_[j].count;
      }
    }
    return probabilities;
  }

  [[nodiscard]] Decision decide(const Row& row, const std::vector<double>& scores, u32 outcome) const {
    // The vigilance limit only falls, so one pass over the categories, best score first, makes the whole search.
    Rows ranked = first_rows(scores.size());
    std::ranges::stable_sort(ranked, std::greater(), [&](u32 j) { return scores[j]; });
    const auto agrees = [&](u32 j) {
      return categories_[j].probability(outcome) >= options_.min_probability;
    };
    double margin = INFINITY;
    // Values that are equal come from equal categories, and are equal on a device too.
    const auto note = [&](double a, double b) {
      margin = a == b ? margin : std::min(margin, std::abs(a - b));
    };
    const auto choose = [&](Rows::const_iterator place) {
      if (place + 1 != ranked.end()) note(scores[*place], scores[*(place + 1)]);
      return Decision{*place, margin};
    };

    // Summed like a log volume, so that with lambda = 1 a new category is exactly at the limit.
    double limit = 0;
    for (std::size_t f = 0; f < row.size(); ++f) limit += std::log(options_.width * options_.width);
    bool strictly = false;
    const auto within = [&](double volume) {
      note(volume, limit);
      return strictly ? volume < limit : volume <= limit;
    };
    for (auto place = ranked.cbegin(); place != ranked.cend(); ++place) {
      const Gaussian& category = categories_[*place];
      if (!within(category.log_volume) || !within(category.after(row, options_).log_volume)) continue;
      const Decision decision = choose(place);
      if (agrees(*place)) return decision;
      limit = category.log_volume;
      strictly = true;
    }
    if (categories_.size() < options_.max_categories) return {narrow<u32>(categories_.size()), margin};
    const auto agreeing = std::find_if(ranked.cbegin(), ranked.cend(), agrees);
    return choose(agreeing != ranked.cend() ? agreeing : ranked.cbegin());
  }

  void learn(u32 category, const Row& row, u32 outcome) {
    if (category == categories_.size()) categories_.push_back({0, Row(row.size()), Row(row.size())});
    categories_[category] = categories_[category].after(row, options_);
    ++categories_[category].outcomes[outcome];
  }

  [[nodiscard]] Module module(std::size_t features) const {
    const std::size_t count = categories_.size();
    Module module{.categories = {{}, Matrix(count, features), Matrix(count, features)}};
    for (u32 j = 0; j < count; ++j) {
      module.categories.counts.push_back(categories_[j].count);
      for (std::size_t f = 0; f < features; ++f) {
        module.categories.means.row(j)[f] = static_cast<float>(categories_[j].means[f]);
        module.categories.squares.row(j)[f] = static_cast<float>(categories_[j].squares[f]);
      }
      for (const auto& [outcome, rows] : categories_[j].outcomes)
        module.map_field.push_back({j, outcome, rows});
    }
    return module;
  }

 private:
  struct Gaussian {
    u32 count = 0;
    Row means;
    Row squares;
    std::map<u32, u32> outcomes;  // Its row of the map field.
    Row variances;
    double log_volume = 0;

    void derive(const ArtmapOptions& options) {
      variances.clear();
      log_volume = 0;
      for (const double sum : squares) {
        log_volume += std::log(variances.emplace_back(options.variance_of(sum, count, options.width)));
      }
    }

    [[nodiscard]] Gaussian after(const Row& row, const ArtmapOptions& options) const {
      Gaussian next = *this;
      ++next.count;
      for (std::size_t f = 0; f < row.size(); ++f) {
        next.means[f] += (row[f] - means[f]) / next.count;
        next.squares[f] += (row[f] - means[f]) * (row[f] - next.means[f]);
      }
      next.derive(options);
      return next;
    }

    /// ln count + ln N(row), without the constant n/2 ln 2 pi.
    [[nodiscard]] double score(const Row& row) const {
      double distance = 0;
      for (std::size_t f = 0; f < row.size(); ++f)
        distance += (row[f] - means[f]) * (row[f] - means[f]) / variances[f];
      return std::log(count) - (log_volume + distance) / 2;
    }

    [[nodiscard]] double probability(u32 outcome) const {
      return outcomes.contains(outcome) ? static_cast<double>(outcomes.at(outcome)) / count : 0;
    }
  };

  ArtmapOptions options_;
  std::vector<Gaussian> categories_;
};

void store_prediction(ArtmapPredictions& into, std::size_t row, const std::vector<double>& probabilities,
                      std::size_t chosen, u32 truth) {
  into.classes[row] = probabilities[chosen] == 0 && std::ranges::max(probabilities) == 0
                          ? Examples::no_class
                          : narrow<u32>(chosen);
  into.confidences[row] = static_cast<float>(probabilities[chosen]);
  into.truth_probabilities[row] = truth < probabilities.size() ? static_cast<float>(probabilities[truth]) : 0;
}

std::size_t likeliest(const std::vector<double>& probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

class ReferenceModuleSet : public ModuleSet {
 public:
  ReferenceModuleSet(std::size_t features, const std::vector<Module>& modules)
      : features_(features), arts_(modules.begin(), modules.end()) {}

  void learn(const Matrix& rows, std::span<Sequence> sequences, const Prequential& prequential,
             const std::function<void(double)>& progress) override {
    for (std::size_t index = 0; index < arts_.size(); ++index) {
      Art& art = arts_[index];
      Sequence& sequence = sequences[index];
      sequence.chosen.clear();
      for (std::size_t step = 0; step < sequence.rows.size(); ++step) {
        const Row row = clamped(rows.row(sequence.rows[step]));
        const std::vector<double> scores = art.scores(row);
        const u32 outcome = sequence.outcomes[step];
        if (index == 0 && prequential.outcomes != 0)
          record(prequential, step, art.posterior(scores, prequential.outcomes), outcome);
        art.learn(sequence.chosen.emplace_back(art.decide(row, scores, outcome).category), row, outcome);
        if (progress)
          progress((static_cast<double>(index) +
                    static_cast<double>(step) / static_cast<double>(sequence.rows.size())) /
                   static_cast<double>(arts_.size()));
      }
    }
  }

  [[nodiscard]] std::vector<Module> modules() override {
    std::vector<Module> all;
    all.reserve(arts_.size());
    for (const Art& art : arts_) all.push_back(art.module(features_));
    return all;
  }

 private:
  static void record(const Prequential& prequential, std::size_t step,
                     const std::vector<double>& probabilities, u32 outcome) {
    if (!prequential.on_votes)
      return store_prediction(*prequential.predictions, step, probabilities, likeliest(probabilities),
                              outcome);
    std::vector<std::int64_t> votes;
    votes.reserve(probabilities.size());
    for (const double probability : probabilities) votes.push_back(std::llround(probability * 0x1p36));
    prequential.on_votes(votes);
  }

  std::size_t features_;
  std::vector<Art> arts_;
};

class ReferencePredictor : public Predictor {
 public:
  ReferencePredictor(ArtmapModel model, Matrix costs) : model_(std::move(model)), costs_(std::move(costs)) {
    std::erase_if(model_.members, [](const ArtmapMember& member) { return member.inputs.size() == 0; });
    for (const ArtmapMember& member : model_.members)
      arts_.emplace_back(Module{model_.options, member.inputs, member.map_field});
  }

  ArtmapPredictions predict(const Examples& examples, bool with_probabilities) override {
    require_finite(examples.features, "feature");
    ArtmapPredictions all =
        blank_predictions(examples.size(), model_.classes, model_.targets, with_probabilities);
    for (std::size_t row = 0; row < examples.size(); ++row) {
      const Row values = clamped(examples.features.row(row));
      if (model_.task() == Task::classify) {
        classify(values, examples.classes.empty() ? Examples::no_class : examples.classes[row], all, row);
      } else {
        regress(values, all.means.row(row), all.spreads.row(row));
      }
    }
    return all;
  }

 private:
  /// The member's part in the ensemble's average.
  [[nodiscard]] std::vector<double> share_of(std::size_t member, const Row& row, std::size_t outcomes) const {
    std::vector<double> probabilities = arts_[member].posterior(arts_[member].scores(row), outcomes);
    for (double& probability : probabilities) probability /= static_cast<double>(arts_.size());
    return probabilities;
  }

  void classify(const Row& values, u32 truth, ArtmapPredictions& into, std::size_t row) const {
    std::vector<double> probabilities(model_.classes);
    for (std::size_t member = 0; member < arts_.size(); ++member) {
      std::ranges::transform(probabilities, share_of(member, values, model_.classes), probabilities.begin(),
                             std::plus());
    }
    std::vector<double> gains(costs_.rows());
    for (std::size_t k = 0; k < gains.size(); ++k) {
      for (std::size_t chosen = 0; chosen < gains.size(); ++chosen)
        gains[chosen] -= probabilities[k] * costs_.row(k)[chosen];
    }
    store_prediction(into, row, probabilities, likeliest(gains.empty() ? probabilities : gains), truth);
    for (std::size_t k = 0; k < into.probabilities.columns(); ++k)
      into.probabilities.row(row)[k] = static_cast<float>(probabilities[k]);
  }

  void regress(const Row& values, std::span<float> means, std::span<float> spreads) const {
    std::vector<double> sums(means.size());
    std::vector<double> squares(means.size());
    for (std::size_t member = 0; member < arts_.size(); ++member) {
      const ArtCategories& targets = model_.members[member].targets;
      const std::vector<double> probabilities = share_of(member, values, targets.size());
      for (std::size_t k = 0; k < targets.size(); ++k) {
        for (std::size_t t = 0; t < means.size(); ++t) {
          const double mean = targets.means.row(k)[t];
          const double variance = model_.options.variance_of(targets.squares.row(k)[t], targets.counts[k],
                                                             model_.options.target_width);
          sums[t] += probabilities[k] * mean;
          squares[t] += probabilities[k] * (variance + mean * mean);
        }
      }
    }
    for (std::size_t t = 0; t < means.size(); ++t) {
      means[t] = static_cast<float>(sums[t]);
      spreads[t] = static_cast<float>(std::sqrt(std::max(squares[t] - sums[t] * sums[t], 0.0)));
    }
  }

  ArtmapModel model_;
  Matrix costs_;
  std::vector<Art> arts_;
};

class ReferenceEngine : public Engine {
 public:
  [[nodiscard]] std::optional<Shape> shape() const override { return std::nullopt; }
  [[nodiscard]] u64 memory_bytes() const override { return installed_memory_bytes() / 4; }

  std::unique_ptr<ModuleSet> module_set(std::size_t features, std::vector<Module> modules) override {
    return std::make_unique<ReferenceModuleSet>(features, modules);
  }

  std::unique_ptr<Predictor> predictor(const ArtmapModel& model, const Matrix& costs) override {
    return std::make_unique<ReferencePredictor>(model, costs);
  }
};

}  // namespace

std::unique_ptr<Engine> reference_engine() {
  return std::make_unique<ReferenceEngine>();
}

double reference_margin(const ArtmapModel& model, const Examples& examples) {
  const auto decide = [](const Module& module, const Matrix& rows, u32 outcome) {
    const Art art(module);
    const Row values = clamped(rows.row(0));
    return art.decide(values, art.scores(values), outcome);
  };
  const ArtmapMember& member = model.members.front();
  const Decision outcome = model.task() == Task::classify
                               ? Decision{examples.classes[0], INFINITY}
                               : decide(target_module(model.options, member.targets), examples.targets, 0);
  return std::min(
      outcome.margin,
      decide({model.options, member.inputs, member.map_field}, examples.features, outcome.category).margin);
}

}  // namespace equirun::artmap
