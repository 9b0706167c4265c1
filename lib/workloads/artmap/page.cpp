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

/// In the table's units, and rounded to what a plot can show, which halves the page's size.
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
  if (indices.size() > most)
    indices.erase(indices.begin() + static_cast<std::ptrdiff_t>(most), indices.end());
  return indices;
}

/// For each feature, the between-outcome sum of squares, as in an analysis of variance.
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

/// A category's commonest class, or its mean target.
double outcome_of(const ArtmapMember& member, std::size_t category, Task task) {
  const auto entries = std::ranges::equal_range(member.map_field, category, {}, &MapEntry::category);
  if (task == Task::classify) return std::ranges::max_element(entries, {}, &MapEntry::count)->outcome;
  double sum = 0;
  for (const MapEntry& entry : entries)
    sum += entry.count * double{member.targets.means.row(entry.outcome)[0]};
  return sum / member.inputs.counts[category];
}

/// The first member's largest categories and a sample of rows, over the features that best separate the outcomes.
Json category_map(const ArtmapModel& model, const TableSchema& schema,
                  const std::vector<ArtmapPass::Sample>& samples) {
  const ArtmapMember& member = model.members.front();
  const std::vector<Scaling> scalings = schema.feature_scalings();
  const std::vector<std::size_t> features = largest_of(separations(member, scalings.size()), 32);
  const std::vector<std::size_t> places = artmap::class_places(schema);
  const Scaling target = places.empty() ? schema.targets()[0].scalings[0] : Scaling();
  const auto labelled = [&](double outcome) {
    return places.empty() ? Json{{"value", plotted(outcome, target)}}
                          : Json{{"class", places[static_cast<std::size_t>(outcome)]}};
  };

  Json map{{"features", Json::array()},
           {"categories", Json::array()},
           {"categories_in_all", member.inputs.size()},
           {"rows", Json::array()}};
  const std::vector<std::string> names = schema.feature_names();
  for (const std::size_t feature : features)
    map["features"].push_back((schema.named ? "" : "column ") + names[feature]);
  for (const std::size_t category : largest_of(member.inputs.counts, 2000)) {
    const std::uint32_t count = member.inputs.counts[category];
    Json& object = map["categories"].emplace_back(labelled(outcome_of(member, category, model.task())));
    object["count"] = count;
    for (const std::size_t feature : features) {
      const double variance =
          model.options.variance_of(member.inputs.squares.row(category)[feature], count, model.options.width);
      object["mean"].push_back(plotted(member.inputs.means.row(category)[feature], scalings[feature]));
      object["spread"].push_back(plotted(std::sqrt(variance), {0, scalings[feature].scale}));
    }
  }
  for (const ArtmapPass::Sample& sample : samples) {
    Json& row = map["rows"].emplace_back(labelled(sample.truth));
    for (const std::size_t feature : features)
      row["at"].push_back(plotted(sample.features[feature], scalings[feature]));
  }
  return map;
}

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
  page["map"] = category_map(fit.stored.model, schema, drawn.samples);
  if (schema.task == Task::regress) {
    const TableColumn target = schema.targets()[0];
    page["target"] = (schema.named ? "" : "column ") + target.name;
    page["residuals"] = residuals_of(test, target.scalings[0]);
  }
  return report::make_page(title, artmap::page_files(), page);
}

}  // namespace equirun
