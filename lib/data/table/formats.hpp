// A Source for each format, and how to recognise it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/data/io/table_layout.hpp"
#include "lib/data/table/source.hpp"

namespace equirun::table {

/// Delimited text or a sheet. With a `schema`, it waits for no more of a pipe than the first row.
std::unique_ptr<Source> open_separated(io::TextFile file, const io::TableOptions& options,
                                       const TableSchema* schema);

/// `line` is the first that is neither blank nor a comment.
bool starts_arff(std::string_view line);
std::unique_ptr<Source> open_arff(io::TextFile file);

/// Whether `line` is pairs such as 3:0.5, after any label.
bool is_libsvm_row(std::string_view line);
/// Whether `schema` was made from a LIBSVM file.
bool has_libsvm_columns(const TableSchema& schema);
/// Without a `schema`, the columns are those that occur in the file, or in the first rows of a pipe.
std::unique_ptr<Source> open_libsvm(io::TextFile file, const std::string& encoding,
                                    const TableSchema* schema);

bool starts_npy(std::string_view head);
std::unique_ptr<Source> open_npy(std::unique_ptr<io::Stream> bytes, const std::string& path);

/// Walks through a text file's chunks, for a Source that takes one record at a time.
struct TextCursor {
  explicit TextCursor(io::TextFile text_file) : file(std::move(text_file)) {}

  /// Whether `rest` has a record, after fetching a chunk if it must and may.
  template <class... RecordsEnd>
  bool has_record(bool wait, const RecordsEnd&... records_end) {
    if (!rest.empty()) return true;
    if (!wait || !file.read(chunk, records_end...)) return false;
    rest = chunk.text;
    return true;
  }

  /// Takes the next line that is neither blank nor starts with `comment`, and gives its number.
  bool take_line(std::string_view& text, std::uint64_t& number, char comment, bool wait) {
    while (has_record(wait)) {
      text = io::trim(io::take_until(rest, '\n'));
      number = line++;
      if (!text.empty() && text.front() != comment) return true;
    }
    return false;
  }

  io::TextFile file;
  io::Chunk chunk;
  std::string_view rest;
  std::uint64_t line = 1;  ///< Of the start of `rest`.
};

}  // namespace equirun::table
