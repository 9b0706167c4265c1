// The layout of a delimited table: its delimiter, what stands above it, its header, and which records are rows.
// Tables of text, tables of numbers and lists of recordings are all read through this.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/data/io/cell.hpp"
#include "lib/data/io/fields.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::io {

/// Whatever is unset is detected.
struct TableOptions {
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::string known_column;  ///< A name that the header should have, which helps to find it.
  /// The columns hold numbers and categories, and not free text. Then their values tell titles from rows, blanks may
  /// separate them, and a line such as "# note" is a comment.
  bool typed = false;
};

/// The delimiter that the options `delimiter` and `format` ask for, if any. Throws InputError.
std::optional<char> given_delimiter(std::string_view delimiter, std::string_view format);

/// Whether a line starts as comments do.
bool is_comment(std::string_view line);

/// Where a table starts among the records of a TableHead.
struct TableStart {
  std::size_t width = 0;   ///< 0 if there is no table.
  std::size_t record = 0;  ///< The header, or else the first row.
  bool header = false;
  bool guessed = false;  ///< It was not clear whether that record is a header.
};

/// The first records of a file as one dialect splits them, without the blank ones. They point into the file's text.
struct TableHead {
  struct Record : Fields {
    std::string_view text;
    bool comment = false;
  };

  TableHead(std::string_view head, Dialect how, bool with_comments, std::size_t most_records = 200);
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a deque allocates.
  TableHead(TableHead&&) = default;
  TableHead& operator=(TableHead&&) = default;

  /// How these records write their numbers.
  [[nodiscard]] Notation notation() const;
  /// The record before `first_row` that could name `width` columns, if any could.
  [[nodiscard]] std::optional<std::size_t> find_header(std::size_t first_row, std::size_t width) const;
  /// The text before one of the records.
  [[nodiscard]] std::string_view above(const Record& record) const {
    return {text.data(), record.text.data()};
  }

  std::string_view text;
  Dialect dialect;
  bool comments;  ///< Whether the table may have any.
  std::vector<Record> records;
  std::size_t usual_size = 0;  ///< The commonest number of fields.
  TableStart start;            ///< Set by detect_layout, or by a reader that knows the columns to expect.

 private:
  std::deque<std::string> strings_;
};

/// Finds the dialect and the start of the table from `text`, the first lines of a file.
TableHead detect_layout(std::string_view text, const TableOptions& options);

/// Splits the records that follow the start of a table.
struct TableLayout {
  /// Moves `file` on to the first row, with a warning for what was skipped or guessed. `head` is of the file's next
  /// lines, and has a table. The file's warnings must outlive the layout.
  TableLayout(TextFile& file, const TableHead& head);

  /// As take_record. Returns false, with a warning unless it is an empty line, for a blank row, a comment or a repeat
  /// of the header. Throws InputError for a damaged row, or one with fewer than `needed` fields.
  bool take_row(std::string_view& text, std::size_t needed, Place place, Fields& fields,
                std::deque<std::string>& strings) const;
  /// For TextFile::read.
  [[nodiscard]] TextFile::RecordsEnd whole_records() const;

  Dialect dialect;
  std::size_t width;
  std::vector<std::string> names;  ///< One for each column, or none without a header.

 private:
  std::vector<std::string> header_;  ///< As it was written, without empty fields at the end.
  bool comments_;
  Warnings* warnings_;
};

}  // namespace equirun::io
