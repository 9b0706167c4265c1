#include "lib/workloads/artmap/reference_art.hpp"

#include <algorithm>
#include <cmath>

#include "lib/base/arithmetic.hpp"
#include "lib/workloads/artmap/orders.hpp"

namespace equirun::artmap {

Row clamped(std::span<const float> row) {
  std::vector<double> values;
  for (const float value : row)
    values.push_back(std::clamp(value, -Examples::max_magnitude, Examples::max_magnitude));
  return values;
}

void Art::Gaussian::derive(const ArtmapOptions& rule) {
  variances.clear();
  log_volume = 0;
  for (const double sum : squares) {
    log_volume += std::log(variances.emplace_back(rule.variance_of(sum, count, rule.width)));
  }
}

Art::Gaussian Art::Gaussian::after(const Row& row, const ArtmapOptions& rule) const {
  Gaussian next = *this;
  ++next.count;
  for (std::size_t f = 0; f < row.size(); ++f) {
    next.means[f] += (row[f] - means[f]) / next.count;
    next.squares[f] += (row[f] - means[f]) * (row[f] - next.means[f]);
  }
  next.derive(rule);
  return next;
}

double Art::Gaussian::score(const Row& row) const {
  double distance = 0;
  for (std::size_t f = 0; f < row.size(); ++f)
    distance += (row[f] - means[f]) * (row[f] - means[f]) / variances[f];
  return std::log(count) - (log_volume + distance) / 2;
}

double Art::Gaussian::probability(u32 outcome) const {
  return outcomes.contains(outcome) ? static_cast<double>(outcomes.at(outcome)) / count : 0;
}

Art::Art(const Module& module) : rule_(module.rule) {
  const ArtCategories& stored = module.categories;
  for (std::size_t j = 0; j < stored.size(); ++j) {
    const auto means = stored.means.row(j);
    const auto squares = stored.squares.row(j);
    categories_.push_back({stored.counts[j], {means.begin(), means.end()}, {squares.begin(), squares.end()}});
    categories_.back().derive(rule_);
  }
  for (const MapEntry& entry : module.map_field)
    categories_[entry.category].outcomes[entry.outcome] = entry.count;
}

std::vector<double> Art::scores(const Row& row) const {
  std::vector<double> all;
  all.reserve(categories_.size());
  for (const Gaussian& category : categories_) all.push_back(category.score(row));
  return all;
}

std::vector<double> Art::posterior(const std::vector<double>& scores, std::size_t outcomes) const {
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

// The limit only falls, so one walk down the scores meets each choice in turn.
Decision Art::decide(const Row& row, const std::vector<double>& scores, u32 outcome) const {
  Rows ranked = first_rows(scores.size());
  std::ranges::stable_sort(ranked, std::greater(), [&](u32 j) { return scores[j]; });
  const auto agrees = [&](u32 j) { return categories_[j].probability(outcome) >= rule_.min_probability; };
  double margin = INFINITY;
  // Values that are equal come from equal categories, and are equal on a device too.
  const auto note = [&](double a, double b) { margin = a == b ? margin : std::min(margin, std::abs(a - b)); };
  const auto choose = [&](Rows::const_iterator place) {
    if (place + 1 != ranked.end()) note(scores[*place], scores[*(place + 1)]);
    return Decision{*place, margin};
  };

  // Added as a volume is, so that with lambda = 1 a new category is exactly at the limit.
  double limit = 0;
  for (std::size_t f = 0; f < row.size(); ++f) limit += std::log(rule_.width * rule_.width);
  bool strictly = false;
  const auto within = [&](double volume) {
    note(volume, limit);
    return strictly ? volume < limit : volume <= limit;
  };
  for (auto place = ranked.cbegin(); place != ranked.cend(); ++place) {
    const Gaussian& category = categories_[*place];
    if (!within(category.log_volume) || !within(category.after(row, rule_).log_volume)) continue;
    const Decision decision = choose(place);
    if (agrees(*place)) return decision;
    limit = category.log_volume;
    strictly = true;
  }
  if (categories_.size() < rule_.max_categories) return {narrow<u32>(categories_.size()), margin};
  const auto agreeing = std::find_if(ranked.cbegin(), ranked.cend(), agrees);
  return choose(agreeing != ranked.cend() ? agreeing : ranked.cbegin());
}

void Art::learn(u32 category, const Row& row, u32 outcome) {
  if (category == categories_.size()) {
    categories_.push_back({0, std::vector<double>(row.size()), std::vector<double>(row.size())});
  }
  categories_[category] = categories_[category].after(row, rule_);
  ++categories_[category].outcomes[outcome];
}

Module Art::module(std::size_t features) const {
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

}  // namespace equirun::artmap
