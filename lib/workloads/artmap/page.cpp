// The numbers of ARTMAP's page. Its fields are listed in page/report.js.
#include <algorithm>
#include <cmath>
#include <equirun/version.hpp>
#include <map>
#include <numeric>

#include "lib/base/number.hpp"
#include "lib/workloads/artmap/report.hpp"

namespace equirun {

namespace {

using report::Json;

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
  MapOfCategories(const ArtmapModel& model, const TableSchema& schema)
      : options_(model.options),
        schema_(schema),
        member_(model.members.front()),
        scalings_(schema.feature_scalings()),
        features_(largest_of(separations(member_, scalings_.size()), 32)),
        place_(artmap::class_places(schema)) {
    if (place_.empty()) target_ = schema.targets()[0].scalings[0];
  }

  [[nodiscard]] Json json(const std::vector<ArtmapPass::Sample>& samples) const {
    Json map{{"features", Json::array()},
             {"categories", Json::array()},
             {"categories_in_all", member_.inputs.size()},
             {"rows", Json::array()}};
    const std::vector<std::string> names = schema_.feature_names();
    for (const std::size_t feature : features_)
      map["features"].push_back((schema_.named ? "" : "column ") + names[feature]);
    for (const std::size_t category : largest_of(member_.inputs.counts, 2000))
      map["categories"].push_back(describe(category));
    for (const ArtmapPass::Sample& sample : samples) {
      Json row = labelled(sample.truth);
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
    const std::uint32_t count = member_.inputs.counts[category];
    Json object = labelled(outcome_of(category));
    object["count"] = count;
    for (const std::size_t feature : features_) {
      const double variance =
          options_.variance_of(member_.inputs.squares.row(category)[feature], count, options_.width);
      object["mean"].push_back(plotted(member_.inputs.means.row(category)[feature], scalings_[feature]));
      object["spread"].push_back(plotted(std::sqrt(variance), {0, scalings_[feature].scale}));
    }
    return object;
  }

  const ArtmapOptions& options_;
  const TableSchema& schema_;
  const ArtmapMember& member_;
  std::vector<Scaling> scalings_;
  std::vector<std::size_t> features_;
  std::vector<std::size_t> place_;  // Of each class on the page.
  Scaling target_;
};

Json curve_of(const ArtmapFit& fit) {
  Json curve = Json::array();
  for (const auto& [rows, recent, overall, categories] : fit.curve)
    curve.push_back({{"rows", rows}, {"recent", recent}, {"overall", overall}, {"categories", categories}});
  if (!curve.empty()) return curve;
  // A saved model has only the curve's end.
  const ArtmapModel& model = fit.stored.model;
  curve.push_back({{"rows", model.rows},
                   {"recent", nullptr},
                   {"overall", nullptr},
                   {"categories", model.members.front().inputs.size()}});
  return curve;
}

Json residuals_of(const ArtmapTest* test, const Scaling& scaling) {
  Json residuals = Json::array();
  if (test == nullptr) return residuals;
  for (const ArtmapPass::Sample& sample : test->samples) {
    residuals.push_back({{"truth", plotted(sample.truth, scaling)},
                         {"prediction", plotted(sample.prediction, scaling)},
                         {"spread", plotted(sample.spread, {0, scaling.scale})}});
  }
  return residuals;
}

}  // namespace

Report artmap_report(const ArtmapFit& fit, const ArtmapTest* test) {
  const artmap::NamedScores scores = artmap::scores_of(fit, test);
  require(!scores.empty(), "a report needs rows with a target, from learning or from a test");
  const TableSchema& schema = test != nullptr ? test->schema : fit.stored.schema;
  const ArtmapPass& drawn = fit.score.rows != 0 ? static_cast<const ArtmapPass&>(fit) : *test;
  const char* const title = "Bayesian ARTMAP";

  Json page{{"version", version()}};
  page.update(artmap::write_fit(fit, test).json);
  page.erase("columns");
  if (schema.classes.size() > 50) page.erase("confusion");
  page["table"] = drawn.table_path.empty() ? title : report::page_heading(drawn.table_path);
  for (const auto& [name, score] : scores) {
    page["scores"].push_back({{"name", name}, {"rows", score->rows}});
    page["scores"].back().update(artmap::score_fields(*score, schema));
  }
  page["curve"] = curve_of(fit);
  page["map"] = MapOfCategories(fit.stored.model, schema).json(drawn.samples);
  if (schema.task == Task::regress) {
    const TableColumn target = schema.targets()[0];
    page["target"] = (schema.named ? "" : "column ") + target.name;
    page["residuals"] = residuals_of(test, target.scalings[0]);
  }
  return report::make_page(title, artmap::page_files(), page);
}

}  // namespace equirun
