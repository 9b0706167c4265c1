// The rows of a table in any format, as cells.
#pragma once

#include <cstdint>
#include <equirun/table.hpp>
#include <memory>
#include <string>
#include <vector>

#include "lib/base/diagnostics.hpp"
#include "lib/data/table/labels.hpp"

namespace equirun::table {

/// What is known of a table before its rows are read.
struct Heading {
  enum class Type : std::uint8_t { undeclared, number, category };

  std::string path;
  std::string description;
  std::vector<std::string> names;  ///< A column without one has its number from 1.
  bool named = false;
  bool sparse = false;      ///< The label comes first, and a row names only the columns that are not 0.
  std::vector<Type> types;  ///< Empty unless the format declares them.
};

/// A cell for each column. Their text lasts until the next row is fetched.
struct Row {
  std::vector<Cell> cells;
  std::uint64_t line = 0;
};

class Source {
 public:
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] const Heading& heading() const { return heading_; }
  /// Returns false at the end, and also, unless it may `wait`, where it would have to fetch more input.
  virtual bool next(Row& row, bool wait) = 0;
  [[nodiscard]] virtual double share_read() const = 0;
  /// Gives a sparse table the columns of `schema`, since its own rows need not show them all.
  virtual void adopt_columns(const TableSchema& /*schema*/) {}

 protected:
  explicit Source(const std::string& path) : heading_{.path = path} {}
  /// Checks the limit on columns, and numbers those without a name.
  void set_width(std::uint64_t width);

  Heading heading_;
};

/// Whether `path` can be read only once.
bool is_piped(const std::string& path);

/// Recognises the format. With a `schema` to go by, it waits for no more of a pipe than the first row.
std::unique_ptr<Source> open_source(const std::string& path, const TableFormat& format,
                                    const TableSchema* schema, io::Warnings& warnings);

}  // namespace equirun::table
