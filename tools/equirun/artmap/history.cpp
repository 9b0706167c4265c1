#include "tools/equirun/artmap/history.hpp"

#include <fmt/core.h>

#include <cmath>

namespace equirun::cli {

void Scored::add(const ArtmapPredictions& predictions, std::size_t index, const Examples& examples,
                 std::size_t row) {
  const std::uint64_t before = score.rows;
  score.add(predictions, index, examples, row);
  if (score.rows == before || predictions.spreads.rows() == 0) return;
  residuals.offer([&] {
    return Residual{examples.targets.row(row)[0], predictions.means.row(index)[0],
                    predictions.spreads.row(index)[0]};
  });
}

void Scored::add(const ArtmapPredictions& predictions, const Examples& examples) {
  for (std::size_t row = 0; row < examples.size(); ++row) add(predictions, row, examples, row);
}

void History::add(const ArtmapTrace& trace, const Examples& examples) {
  for (std::size_t step = 0; step < trace.rows.size(); ++step) {
    const std::size_t row = trace.rows[step];
    scored.add(trace.predictions, step, examples, row);
    categories_ = std::max<std::uint64_t>(categories_, trace.categories[step] + 1);
    curve.offer([&] { return now(); });
    if (!with_samples_) continue;
    samples.offer([&] {
      const std::span<const float> features = examples.features.row(row);
      return Sample{{features.begin(), features.end()},
                    examples.classes.empty() ? double{examples.targets.row(row)[0]} : examples.classes[row]};
    });
  }
}

History::Point History::now() const {
  const ArtmapScore& score = scored.score;
  return {score.rows,
          score.squared_errors.empty() ? static_cast<double>(score.correct) : score.squared_errors[0],
          categories_};
}

double figure_between(const History::Point& from, const History::Point& to, const TableSchema& schema) {
  const double mean = (to.sum - from.sum) / static_cast<double>(to.rows - from.rows);
  return schema.task == Task::classify ? mean : std::sqrt(mean) * schema.targets()[0].scalings[0].scale;
}

void StreamLog::show(const History::Point& now, const TableSchema& schema) {
  if (now.rows == last_.rows || (now.rows < 2 * last_.rows && since_last_.seconds() < 10)) return;
  const auto text = [&](const History::Point& from) {
    const double figure = figure_between(from, now, schema);
    return schema.task == Task::classify ? fmt::format("{:.2f}%", 100 * figure)
                                         : fmt::format("{:.4g}", figure);
  };
  tell(fmt::format("{}, {}: {} {} so far, {} on the last {}\n", counted(now.rows, "row", "rows"),
                   counted(now.categories, "category", "categories"),
                   schema.task == Task::classify ? "accuracy" : "RMSE", text({}), text(last_),
                   grouped(now.rows - last_.rows)));
  last_ = now;
  since_last_.lap();
}

}  // namespace equirun::cli
