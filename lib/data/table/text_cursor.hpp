#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::table {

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
