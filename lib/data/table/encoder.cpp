#include "lib/data/table/encoder.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "lib/data/io/normal_form.hpp"
#include "lib/data/table/column_survey.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

constexpr double max_magnitude = Examples::max_magnitude;

/// Finds a label as it is written, or else in NFC.
auto find_label(const LabelMap<std::uint32_t>& indices, std::string_view label) {
  const auto found = indices.find(label);
  return found != indices.end() ? found : indices.find(io::composed(label));
}

float standard_score(double value, Scaling scaling) {
  return static_cast<float>(
      std::clamp((value - scaling.mean) / scaling.scale, -max_magnitude, max_magnitude));
}

}  // namespace

Encoder::Encoder(TableSchema& schema, const Binding& binding, std::string path, bool skips_unlabelled)
    : schema_(schema),
      path_(std::move(path)),
      skips_unlabelled_(skips_unlabelled),
      has_targets_(binds_targets(schema, binding)),
      known_classes_(schema.classes.size()),
      class_indices_(index_labels(schema.classes)) {
  for (std::size_t index = 0; index < binding.size(); ++index) {
    const TableColumn& about = schema.columns[index];
    const std::size_t column = binding[index].value_or(0);
    const Scaling scaling = about.scalings.empty() ? Scaling{} : about.scalings.front();
    if (about.role == TableColumn::Role::target)
      targets_.push_back({column, targets_.size(), scaling, &about});
    if (about.role != TableColumn::Role::feature) continue;
    if (about.categories.empty()) {
      numbers_.push_back({column, width_, scaling, &about});
    } else {
      categories_.push_back({column, width_, index_labels(about.categories), &about});
    }
    for (const Scaling each : about.scalings) unset_.push_back(standard_score(0, each));
    width_ = unset_.size();
  }
}

void Encoder::add(const Row& row) {
  if (skips_unlabelled_ && lacks_target(row)) return unlabelled_.add(row, *targets_[0].about, {});

  features_.resize(rows_ * width_);  // Drops what a row that threw has left.
  features_.append(unset_.data(), unset_.size());
  float* const features = &features_[rows_ * width_];
  for (const NumberInput& input : numbers_) features[input.offset] = standardise(row, input);
  for (const CategoryInput& input : categories_) {
    const auto found = find_label(input.indices, label_of(row.cells[input.column], scratch_));
    if (found == input.indices.end()) {
      unknown_.add(row, *input.about, row.cells[input.column]);
    } else {
      features[input.offset + found->second] = standard_score(1, input.about->scalings[found->second]);
    }
  }
  if (schema_.task == Task::classify) {
    classes_.push_back(class_of(row));
  } else {
    target_values_.resize((rows_ + 1) * targets_.size());
    for (const NumberInput& input : targets_) {
      const bool known = has_targets_ && !row.cells[input.column].is_missing();
      target_values_[rows_ * targets_.size() + input.offset] =
          known ? standardise(row, input) : std::numeric_limits<float>::quiet_NaN();
    }
  }
  ++rows_;
}

Examples Encoder::take() {
  const std::size_t rows = std::exchange(rows_, 0);
  features_.resize(rows * width_);
  Examples examples{Matrix(rows, width_, std::exchange(features_, {})), std::exchange(classes_, {})};
  if (schema_.task == Task::regress) {
    target_values_.resize(rows * targets_.size());
    examples.targets = Matrix(rows, targets_.size(), std::exchange(target_values_, {}));
  }
  return examples;
}

void Encoder::report(io::Warnings& warnings) const {
  const auto warn = [&](const Tally& tally, std::string_view what) {
    if (tally.count == 0) return;
    warnings.add({path_, tally.line},
                 fmt::format("{}: {}, starting with {}", what, tally.count, tally.example));
  };
  warn(missing_, "missing numbers, taken as their column's mean");
  warn(unknown_, "values of an unknown category, which set no indicator");
  warn(clamped_, fmt::format("numbers beyond {} standard deviations, taken as that far", max_magnitude));
  warn(unlabelled_, "rows left out for lack of a target");
  if (schema_.classes.size() > known_classes_)
    warn_of_lookalikes(schema_.classes, *targets_[0].about, {path_}, warnings);
}

bool Encoder::lacks_target(const Row& row) const {
  return std::ranges::any_of(targets_, [&](const NumberInput& input) {
    const Cell& cell = row.cells[input.column];
    return schema_.task == Task::classify ? cell.is_blank() : cell.is_missing();
  });
}

inline float Encoder::standardise(const Row& row, const NumberInput& input) {
  const double score = (row.cells[input.column].number - input.scaling.mean) / input.scaling.scale;
  return std::abs(score) <= max_magnitude ? static_cast<float>(score) : substitute(row, input);
}

float Encoder::substitute(const Row& row, const NumberInput& input) {
  const Cell& cell = row.cells[input.column];
  if (cell.is_number()) {
    clamped_.add(row, *input.about, cell);
    return standard_score(cell.number, input.scaling);
  }
  if (!cell.is_missing()) {
    const bool target = input.about->role == TableColumn::Role::target;
    reject_number({path_, row.line}, *input.about, cell,
                  fmt::format("the model has it as numbers, so if it is not, fit with {}",
                              target ? OPTION("task=classify")
                                     : fmt::format(OPTION("categorical={}"), column_text(*input.about))));
  }
  missing_.add(row, *input.about, cell);
  return 0;
}

std::uint32_t Encoder::class_of(const Row& row) {
  if (!has_targets_ || lacks_target(row)) return Examples::no_class;
  const std::string_view label = label_of(row.cells[targets_[0].column], scratch_);
  if (const auto known = class_indices_.find(label); known != class_indices_.end()) return known->second;
  if (const auto known = find_label(class_indices_, label);
      known != class_indices_.end() && known->second < known_classes_)
    return known->second;
  check_label({path_, row.line}, *targets_[0].about, label);
  if (schema_.classes.size() == max_classes) {
    io::reject_at(
        {path_, row.line},
        "the class {} is one more than the limit of {}; check " OPTION("targets") " and " OPTION("task"),
        io::excerpt(label), max_classes);
  }
  const auto index = static_cast<std::uint32_t>(schema_.classes.size());
  class_indices_.emplace(schema_.classes.emplace_back(label), index);
  return index;
}

void Encoder::Tally::add(const Row& row, const TableColumn& column, const Cell& cell) {
  if (count++ > 0) return;
  line = row.line;
  std::string scratch;
  example =
      fmt::format("{} in column {}", io::excerpt(cell.is_number() ? label_of(cell, scratch) : cell.text),
                  column_text(column));
}

}  // namespace equirun::table
