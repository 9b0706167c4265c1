#pragma once

#include <cstdint>
#include <equirun/table.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// `floor` adds lambda * width^2 to every variance. `published` gives that to a category of one row only.
enum class ArtmapVariance { floor, published };

/// Each member of an ensemble learns all rows in its own order (`orders`), or every n-th row (`chunks`).
enum class EnsembleBy { orders, chunks };

std::string_view to_string(ArtmapVariance variance);
std::string_view to_string(EnsembleBy by);

struct ArtmapOptions {
  static constexpr std::uint32_t category_limit = 1'000'000;
  static constexpr std::uint32_t member_limit = 1024;

  double width = 0.5;  ///< s: the most that the geometric mean of a category's deviations may reach.
  double lambda = 0.5;
  double min_probability = 0.9;  ///< Pmin, for match tracking.
  double target_width = 0.2;     ///< ARTb's s, for regression.
  ArtmapVariance variance = ArtmapVariance::floor;
  /// For each module of each member. Once there are so many, a row that would make a category goes to the best-scoring one
  /// that passes match tracking, whatever its volume; or if none does, to the best-scoring of all.
  std::uint32_t max_categories = category_limit;

  std::uint32_t members = 1;
  EnsembleBy ensemble_by = EnsembleBy::orders;
  bool shuffle = false;  ///< Shuffles the rows of each call that learns. It is not stored.
  std::uint64_t seed = 0;

  /// What suits that task and that rule.
  static ArtmapOptions defaults(Task task, ArtmapVariance variance = ArtmapVariance::floor);
  /// Throws InputError for a value out of range.
  void validate() const;
  /// Of a category of `count` rows, whose squared deviations add up to `squares`, under a limit of `of_width`.
  [[nodiscard]] double variance_of(double squares, std::uint64_t count, double of_width) const;

  bool operator==(const ArtmapOptions&) const = default;
};

OptionList options_of(ArtmapOptions& options);

/// The Gaussians of one ART module, a row for each.
struct ArtCategories {
  std::vector<std::uint32_t> counts;
  Matrix means;
  Matrix squares;  ///< Sums of squared deviations from the mean.

  [[nodiscard]] std::size_t size() const { return counts.size(); }
  bool operator==(const ArtCategories&) const = default;
};

/// How many rows a category of ARTa learnt with an outcome, which is a class or a category of ARTb.
struct MapEntry {
  std::uint32_t category = 0;
  std::uint32_t outcome = 0;
  std::uint32_t count = 0;

  bool operator==(const MapEntry&) const = default;
};

struct ArtmapMember {
  ArtCategories inputs;             ///< ARTa.
  ArtCategories targets;            ///< ARTb; empty when classifying.
  std::vector<MapEntry> map_field;  ///< Sorted, and without zeros.

  bool operator==(const ArtmapMember&) const = default;
};

struct ArtmapModel {
  static constexpr std::size_t feature_limit = 65'536;
  static constexpr std::size_t target_limit = 4096;
  static constexpr std::size_t class_limit = 1 << 20;
  static constexpr std::uint64_t row_limit = UINT32_MAX;

  ArtmapOptions options;
  std::size_t features = 0;
  std::size_t targets = 0;  ///< 0 when classifying.
  std::size_t classes = 0;  ///< One more than the highest learnt so far.
  std::uint64_t rows = 0;
  std::vector<ArtmapMember> members;

  /// A model that has learnt nothing, for rows like `examples`.
  static ArtmapModel blank(const Examples& examples, const ArtmapOptions& options);

  [[nodiscard]] Task task() const { return targets == 0 ? Task::classify : Task::regress; }
  /// ARTa's, over all members.
  [[nodiscard]] std::size_t categories() const;
  /// Of the members' bits.
  [[nodiscard]] std::string digest() const;
  /// Throws InputError unless the parts agree with each other.
  void validate() const;

  bool operator==(const ArtmapModel&) const = default;
};

/// Names the first value whose bits differ; nothing if all agree.
std::optional<std::string> first_difference(const ArtmapModel& a, const ArtmapModel& b);

/// What a model file holds.
struct StoredArtmap {
  ArtmapModel model;
  TableSchema schema;
};

/// A failure leaves an older file whole.
void save_artmap(const StoredArtmap& stored, const std::string& path);
/// Throws InputError if the file is no such model, or is damaged.
StoredArtmap load_artmap(const std::string& path);

}  // namespace equirun
#pragma GCC visibility pop
