// The fields are listed in page/report.js.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <equirun/version.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "lib/base/number.hpp"
#include "lib/report/page.hpp"
#include "tools/equirun/artmap/model_report.hpp"
#include "tools/equirun/artmap/outcome.hpp"
#include "tools/equirun/artmap/score_report.hpp"

namespace equirun::cli {

namespace {

/// Rounded to what a plot can show, which halves the page.
double plotted(double standardised, const Scaling& scaling) {
  const double step = std::pow(10.0, std::floor(std::log10(scaling.scale)) - 4);
  const double rounded = std::round((standardised * scaling.scale + scaling.mean) / step) * step;
  return io::parse_number(fmt::format("{:.15g}", rounded)).value_or(rounded);
}

/// Up to `most` indices of `values`, from the largest down.
template <class Value>
std::vector<std::size_t> largest_of(const std::vector<Value>& values, std::size_t most) {
  std::vector<std::size_t> indices(values.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, std::greater(), [&](std::size_t index) { return values[index]; });
  indices.resize(std::min(indices.size(), most));
  return indices;
}

/// For each feature, how far apart the outcomes' means lie.
std::vector<double> separations(const ArtmapMember& member, std::size_t features) {
  std::vector<double> between(features);
  for (std::size_t feature = 0; feature < features; ++feature) {
    std::map<std::uint32_t, std::pair<double, double>> rows_and_sums;
    for (const MapEntry& entry : member.map_field) {
      rows_and_sums[entry.outcome].first += entry.count;
      rows_and_sums[entry.outcome].second +=
          entry.count * double{member.inputs.means.row(entry.category)[feature]};
    }
    for (const auto& entry : rows_and_sums)
      between[feature] += entry.second.second * entry.second.second / entry.second.first;
  }
  return between;
}

class MapOfCategories {
 public:
  explicit MapOfCategories(const ArtmapOutcome& outcome)
      : outcome_(outcome),
        member_(outcome.stored.model.members.front()),
        scalings_(outcome.labels.feature_scalings()),
        features_(largest_of(separations(member_, scalings_.size()), 32)),
        place_(class_places(outcome.labels)) {
    if (place_.empty()) target_ = outcome.labels.targets()[0].scalings[0];
  }

  [[nodiscard]] Json json() const {
    Json map{{"features", Json::array()},
             {"categories", Json::array()},
             {"categories_in_all", member_.inputs.size()},
             {"rows", Json::array()}};
    const std::vector<std::string> names = outcome_.labels.feature_names();
    for (const std::size_t feature : features_)
      map["features"].push_back((outcome_.labels.named ? "" : "column ") + names[feature]);
    for (const std::size_t category : largest_of(member_.inputs.counts, 2000))
      map["categories"].push_back(describe(category));
    for (const History::Sample& sample : outcome_.history->samples.items()) {
      Json row = labelled(sample.outcome);
      for (const std::size_t feature : features_)
        row["at"].push_back(plotted(sample.features[feature], scalings_[feature]));
      map["rows"].push_back(row);
    }
    return map;
  }

 private:
  [[nodiscard]] Json labelled(double outcome) const {
    return place_.empty() ? Json{{"value", plotted(outcome, target_)}}
                          : Json{{"class", place_[static_cast<std::size_t>(outcome)]}};
  }

  /// Its commonest class, or its mean target.
  [[nodiscard]] double outcome_of(std::size_t category) const {
    const auto first = std::ranges::lower_bound(member_.map_field, category, {}, &MapEntry::category);
    const auto end = std::ranges::upper_bound(member_.map_field, category, {}, &MapEntry::category);
    if (!place_.empty()) return std::ranges::max_element(first, end, {}, &MapEntry::count)->outcome;
    double sum = 0;
    for (auto entry = first; entry != end; ++entry)
      sum += entry->count * double{member_.targets.means.row(entry->outcome)[0]};
    return sum / member_.inputs.counts[category];
  }

  [[nodiscard]] Json describe(std::size_t category) const {
    const ArtmapOptions& options = outcome_.stored.model.options;
    const std::uint32_t count = member_.inputs.counts[category];
    Json object = labelled(outcome_of(category));
    object["count"] = count;
    for (const std::size_t feature : features_) {
      const double variance =
          options.variance_of(member_.inputs.squares.row(category)[feature], count, options.width);
      object["mean"].push_back(plotted(member_.inputs.means.row(category)[feature], scalings_[feature]));
      object["spread"].push_back(plotted(std::sqrt(variance), {0, scalings_[feature].scale}));
    }
    return object;
  }

  const ArtmapOutcome& outcome_;
  const ArtmapMember& member_;
  std::vector<Scaling> scalings_;
  std::vector<std::size_t> features_;
  std::vector<std::size_t> place_;  // Of each class on the page.
  Scaling target_;
};

Json curve_of(const History& history, const TableSchema& schema) {
  std::vector<History::Point> points = history.curve.items();
  // A short last stretch would be mostly noise, so it joins the one before.
  if (!points.empty()) points.pop_back();
  points.push_back(history.now());
  Json curve = Json::array();
  History::Point previous;
  for (const History::Point& point : points) {
    curve.push_back({{"rows", point.rows},
                     {"recent", figure_between(previous, point, schema)},
                     {"overall", figure_between({}, point, schema)},
                     {"categories", point.categories}});
    previous = point;
  }
  return curve;
}

}  // namespace

Json page_data(const ArtmapOutcome& outcome) {
  const TableSchema& schema = outcome.labels;
  Json page{{"version", version()}, {"digest", outcome.digest()}};
  outcome.add_to(page);
  page.erase("columns");
  if (schema.classes.size() > 50) page.erase("confusion");
  page["table"] = page_heading(outcome.table_path);
  for (const Scored* scored : outcome.scores()) {
    page["scores"].push_back({{"name", scored->name}, {"rows", scored->score.rows}});
    add_score(page["scores"].back(), "", scored->score, schema);
  }
  page["curve"] = curve_of(*outcome.history, schema);
  page["map"] = MapOfCategories(outcome).json();
  if (schema.task == Task::regress) {
    const TableColumn target = schema.targets()[0];
    const Scaling& scaling = target.scalings[0];
    page["target"] = (schema.named ? "" : "column ") + target.name;
    page["residuals"] = Json::array();
    for (const Residual& residual : outcome.tested.residuals.items()) {
      page["residuals"].push_back({{"truth", plotted(residual.truth, scaling)},
                                   {"prediction", plotted(residual.prediction, scaling)},
                                   {"spread", plotted(residual.spread, {0, scaling.scale})}});
    }
  }
  return page;
}

}  // namespace equirun::cli
