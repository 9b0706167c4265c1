#include <algorithm>
#include <cmath>
#include <equirun/artmap_model.hpp>

#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"

namespace equirun {

namespace {

/// Keeps the published rule's variances above zero.
constexpr double variance_guard = 1e-9;

void validate_categories(const ArtCategories& categories, std::size_t columns) {
  for (const Matrix* matrix : {&categories.means, &categories.squares}) {
    require(matrix->rows() == categories.size() && (matrix->rows() == 0 || matrix->columns() == columns),
            "the model's categories are not all of one size");
  }
  const auto all_within = [](const Matrix& matrix, float least, float most) {
    std::size_t within = 0;
    for (const float value : matrix.values())
      within += static_cast<int>(value >= least) & static_cast<int>(value <= most);
    return within == matrix.values().size();
  };
  require(std::ranges::count(categories.counts, 0) == 0 &&
              all_within(categories.means, -2 * Examples::max_magnitude, 2 * Examples::max_magnitude) &&
              all_within(categories.squares, 0, 1e24F),
          "a category of the model has a value out of range");
}

void validate_map_field(const ArtmapMember& member, std::size_t outcomes) {
  std::vector<std::uint64_t> counts(member.inputs.size());
  const MapEntry* previous = nullptr;
  for (const MapEntry& entry : member.map_field) {
    require(entry.category < counts.size() && entry.outcome < outcomes && entry.count != 0 &&
                (previous == nullptr ||
                 std::pair(previous->category, previous->outcome) < std::pair(entry.category, entry.outcome)),
            "the model's map field has an entry out of range or out of order");
    counts[entry.category] += entry.count;
    previous = &entry;
  }
  require(std::ranges::equal(counts, member.inputs.counts), "the model's map field and its counts disagree");
}

std::optional<std::string> first_difference_in(const ArtCategories& a, const ArtCategories& b) {
  for (std::size_t category = 0; category < std::min(a.size(), b.size()); ++category) {
    if (a.counts[category] != b.counts[category]) {
      return fmt::format("category {}'s count: {} and {}", category, a.counts[category], b.counts[category]);
    }
    for (const auto part : {&ArtCategories::means, &ArtCategories::squares}) {
      const auto row = (a.*part).row(category);
      const auto [left, right] = std::ranges::mismatch(row, (b.*part).row(category));
      if (left == row.end()) continue;
      return fmt::format("category {}'s {} {}: {} and {}", category,
                         part == &ArtCategories::means ? "mean" : "sum of squares", left - row.begin(), *left,
                         *right);
    }
  }
  if (a.size() != b.size()) return fmt::format("number of categories: {} and {}", a.size(), b.size());
  return std::nullopt;
}

}  // namespace

double ArtmapOptions::variance_of(double squares, std::uint64_t count, double of_width) const {
  const bool floored = variance == ArtmapVariance::floor || count == 1;
  return squares / static_cast<double>(count) + (floored ? lambda * of_width * of_width : variance_guard);
}

ArtmapModel ArtmapModel::blank(const Examples& examples, const ArtmapOptions& options) {
  options.validate();
  return {.options = options,
          .features = examples.features.columns(),
          .targets = examples.targets.columns(),
          .members = std::vector<ArtmapMember>(options.members)};
}

std::size_t ArtmapModel::categories() const {
  std::size_t total = 0;
  for (const ArtmapMember& member : members) total += member.inputs.size();
  return total;
}

std::string ArtmapModel::digest() const {
  Digest digest;
  for (const ArtmapMember& member : members) {
    for (const ArtCategories* categories : {&member.inputs, &member.targets}) {
      digest.add_values(categories->counts);
      digest.add_values(categories->means.values());
      digest.add_values(categories->squares.values());
    }
    digest.add_values(member.map_field);
  }
  return digest.text();
}

void ArtmapModel::validate() const {
  options.validate();
  require(features >= 1 && features <= feature_limit, "a model has from 1 to {} features, not {}",
          feature_limit, features);
  require(targets <= target_limit, "a model has at most {} targets, not {}", target_limit, targets);
  require(classes <= (targets == 0 ? class_limit : 0) && rows <= row_limit &&
              members.size() == options.members && (rows == 0) == (categories() == 0),
          "the model's numbers of classes, rows and members disagree");
  for (const ArtmapMember& member : members) {
    require(member.inputs.size() <= options.max_categories &&
                member.targets.size() <= (targets == 0 ? 0 : options.max_categories),
            "the model has more categories than it allows");
    validate_categories(member.inputs, features);
    validate_categories(member.targets, targets);
    validate_map_field(member, targets == 0 ? classes : member.targets.size());
  }
}

std::optional<std::string> first_difference(const ArtmapModel& a, const ArtmapModel& b) {
  if (a.members.size() != b.members.size()) return "the number of members";
  for (std::size_t index = 0; index < a.members.size(); ++index) {
    const ArtmapMember& left = a.members[index];
    const ArtmapMember& right = b.members[index];
    const std::string member = a.members.size() == 1 ? "" : fmt::format("member {}, ", index);
    if (const auto found = first_difference_in(left.targets, right.targets))
      return member + "ARTb's " + *found;
    if (const auto found = first_difference_in(left.inputs, right.inputs)) return member + "ARTa's " + *found;
    if (left.map_field != right.map_field) return member + "the map field";
  }
  return std::nullopt;
}

}  // namespace equirun
