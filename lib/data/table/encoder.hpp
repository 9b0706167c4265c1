#pragma once

#include <cstdint>
#include <equirun/table.hpp>
#include <string>
#include <vector>

#include "lib/data/table/binding.hpp"

namespace equirun::table {

/// Turns rows into Examples, and adds the classes that they bring to the schema, which must outlive it.
class Encoder {
 public:
  Encoder(TableSchema& schema, const Binding& binding, std::string path, bool skips_unlabelled);

  /// Adds all of the row or, if it is left out or this throws, none of it.
  void add(const Row& row);
  /// The rows that were added since the last take.
  [[nodiscard]] std::size_t size() const { return rows_; }
  [[nodiscard]] std::size_t row_bytes() const { return (width_ + targets_.size()) * sizeof(float); }
  Examples take();

  /// Adds a warning for each kind of value that could not be taken as it was.
  void report(io::Warnings& warnings) const;

 private:
  struct NumberInput {
    std::size_t column;  ///< In the table.
    std::size_t offset;  ///< In a row of features.
    Scaling scaling;
    const TableColumn* about;
  };
  struct CategoryInput {
    std::size_t column;
    std::size_t offset;
    LabelMap<std::uint32_t> indices;
    const TableColumn* about;
  };
  /// How often something happened, and where it did first.
  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t line = 0;
    std::string example;

    void add(const Row& row, const TableColumn& column, const Cell& cell);
  };

  [[nodiscard]] bool lacks_target(const Row& row) const;
  float standardise(const Row& row, const NumberInput& input);
  /// For a cell that is missing, too far out or no number at all.
  float substitute(const Row& row, const NumberInput& input);
  std::uint32_t class_of(const Row& row);

  TableSchema& schema_;
  std::string path_;
  bool skips_unlabelled_;
  bool has_targets_;
  std::size_t known_classes_;  ///< That the schema came with.
  std::size_t width_ = 0;
  std::vector<NumberInput> numbers_;
  std::vector<CategoryInput> categories_;
  std::vector<NumberInput> targets_;
  std::vector<float> unset_;  ///< A row of features with no indicator set.
  LabelMap<std::uint32_t> class_indices_;
  std::string scratch_;

  std::size_t rows_ = 0;
  HostArray<float> features_;
  std::vector<std::uint32_t> classes_;
  HostArray<float> target_values_;
  Tally missing_, unknown_, clamped_, unlabelled_;
};

}  // namespace equirun::table
