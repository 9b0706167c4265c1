#pragma once

#include <cmath>

#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/artmap/training.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {

using artmap::Blobs;
using artmap::synthetic_examples;

/// Blobs that overlap, so that vigilance and match tracking have work to do.
constexpr Blobs crowded{.features = 5, .blobs = 12, .rows_per_blob = 25, .deviation = 0.7F, .classes = 3};

inline Examples rows_between(const Examples& examples, std::size_t first, std::size_t end) {
  artmap::Rows rows = artmap::first_rows(std::min(end, examples.size()));
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first));
  return artmap::select_rows(examples, rows);
}

inline ArtmapModel fitted(ArtmapEngine& engine, const Examples& examples, const ArtmapOptions& options = {}) {
  ArtmapLearner learner(engine, ArtmapModel::blank(examples, options));
  learner.learn(examples);
  return learner.model();
}

inline void on_every_engine(const std::function<void(ArtmapEngine&)>& body) {
  on_every_device([&](Device& device) {
    ArtmapEngine engine(device);
    body(engine);
  });
}

/// Relative to the value or, if that is less, to 1. A NaN or another size gives infinity.
inline double worst_error(std::span<const float> found, std::span<const float> expected) {
  double worst = found.size() == expected.size() ? 0 : INFINITY;
  for (std::size_t index = 0; index < std::min(found.size(), expected.size()); ++index) {
    const double error = std::abs(found[index] - expected[index]) / std::max(1.0F, std::abs(expected[index]));
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

/// Learns row by row, and checks each step against the reference's from the same state. Returns the model.
inline ArtmapModel checked_step_by_step(ArtmapEngine& engine, const Examples& examples,
                                        const ArtmapOptions& options) {
  ArtmapEngine reference = ArtmapEngine(Context::reference());
  ArtmapModel before = ArtmapModel::blank(examples, options);
  ArtmapLearner learner(engine, before);
  // Scores and volumes are float sums with a term for each feature.
  const double rounding = 1e-5 * static_cast<double>(before.features + 10);
  std::size_t near_ties = 0;
  double worst_moment = 0;
  double worst_prediction = 0;
  for (std::size_t row = 0; row < examples.size(); ++row) {
    const Examples one = rows_between(examples, row, row + 1);
    ArtmapLearner follower(reference, before);
    const ArtmapTrace expected = follower.learn(one);
    const ArtmapTrace found = learner.learn(one);
    const ArtmapMember theirs = follower.model().members[0];
    ArtmapModel after = learner.model();
    const ArtmapMember& own = after.members[0];
    worst_prediction = std::max(
        {worst_prediction, worst_error(found.predictions.confidences, expected.predictions.confidences),
         worst_error(found.predictions.truth_probabilities, expected.predictions.truth_probabilities),
         worst_error(found.predictions.means.values(), expected.predictions.means.values())});
    if (own.map_field == theirs.map_field && own.targets.counts == theirs.targets.counts) {
      for (const auto module : {&ArtmapMember::inputs, &ArtmapMember::targets}) {
        for (const auto part : {&ArtCategories::means, &ArtCategories::squares}) {
          worst_moment = std::max(worst_moment,
                                  worst_error((own.*module.*part).values(), (theirs.*module.*part).values()));
        }
      }
    } else {
      CAPTURE(row);
      REQUIRE(artmap::reference_margin(before, one) < rounding);
      ++near_ties;
    }
    before = std::move(after);
  }
  CHECK(worst_moment < 1e-6);  // A few roundings of one step.
  CHECK(worst_prediction < 10 * rounding);
  CHECK(near_ties <= examples.size() / 50);
  return before;
}

}  // namespace equirun::test
