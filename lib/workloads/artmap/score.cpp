#include <algorithm>
#include <cmath>
#include <equirun/artmap.hpp>

#include "lib/base/host_math.hpp"

namespace equirun {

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

double ArtmapScore::accuracy() const {
  return static_cast<double>(correct) / static_cast<double>(rows);
}

double ArtmapScore::log_loss() const {
  return log_losses / static_cast<double>(rows);
}

double ArtmapScore::rmse(std::size_t target) const {
  return std::sqrt((target < squared_errors.size() ? squared_errors[target] : 0) / static_cast<double>(rows));
}

}  // namespace equirun
