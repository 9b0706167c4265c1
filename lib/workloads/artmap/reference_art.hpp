#pragma once

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

using Row = std::vector<double>;

/// Within Examples::max_magnitude.
Row clamped(std::span<const float> row);

struct Decision {
  u32 category = 0;   ///< The number of categories stands for a new one.
  double margin = 0;  ///< The closest comparison on which the choice rested.
};

/// One ART module with its map field, by the textbook formulas in double precision.
class Art {
 public:
  explicit Art(const Module& module);

  [[nodiscard]] std::vector<double> scores(const Row& row) const;
  /// P(outcome | row), or zeros if there is no category.
  [[nodiscard]] std::vector<double> posterior(const std::vector<double>& scores, std::size_t outcomes) const;
  [[nodiscard]] Decision decide(const Row& row, const std::vector<double>& scores, u32 outcome) const;
  void learn(u32 category, const Row& row, u32 outcome);
  [[nodiscard]] Module module(std::size_t features) const;

 private:
  struct Gaussian {
    u32 count = 0;
    Row means;
    Row squares;
    std::map<u32, u32> outcomes;  // Its row of the map field.
    Row variances;
    double log_volume = 0;

    void derive(const ArtmapOptions& rule);
    [[nodiscard]] Gaussian after(const Row& row, const ArtmapOptions& rule) const;
    /// Less the constant n/2 ln 2 pi.
    [[nodiscard]] double score(const Row& row) const;
    [[nodiscard]] double probability(u32 outcome) const;
  };

  ArtmapOptions rule_;
  std::vector<Gaussian> categories_;
};

}  // namespace equirun::artmap
