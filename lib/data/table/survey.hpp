#pragma once

#include <cstdint>
#include <equirun/table.hpp>
#include <optional>
#include <vector>

#include "lib/data/table/binding.hpp"
#include "lib/data/table/column_survey.hpp"

namespace equirun::table {

/// Learns the types and scaling of the columns that a binding finds in one table.
class Survey {
 public:
  /// `types` has an entry for each column of `outline`, and overrules what the table declares.
  Survey(const TableSchema& outline, const std::vector<Heading::Type>& types, const Heading& heading,
         const Binding& binding);

  void add(const Row& row);
  [[nodiscard]] std::uint64_t rows() const { return rows_; }

  /// Completes the columns that were surveyed, and the task if the targets were among them.
  void conclude(TableSchema& schema, std::optional<Task> task, io::Warnings& warnings) const;

 private:
  struct Entry {
    std::size_t index;   ///< In the schema.
    std::size_t column;  ///< In the table.
    ColumnSurvey survey;
  };

  [[nodiscard]] Task choose_task(std::optional<Task> given) const;
  [[noreturn]] void reject_size(std::uint64_t line) const;

  std::string path_;
  std::vector<Entry> entries_;
  std::uint64_t rows_ = 0;
  std::size_t categories_ = 0;
};

}  // namespace equirun::table
