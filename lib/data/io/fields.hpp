#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/diagnostics.hpp"

namespace equirun::io {

inline constexpr std::size_t max_fields = 131'072;

struct Dialect {
  char delimiter = ',';  ///< A space stands for any run of blanks and tabs; a record is then one line.
  bool quotes = true;    ///< False for tab-separated files that use quotation marks as ordinary text.
};

/// One record of a delimited file.
struct Fields {
  std::vector<std::string_view> values;
  std::uint64_t line_feeds = 0;  ///< The number of lines that the record spans.
  bool quoted = false;           ///< Some field was in quotes.
  /// The first field that opens a quote without closing it just before a delimiter. It was taken literally.
  std::string_view misquoted;

  /// The number of values up to the last that is not empty.
  [[nodiscard]] std::size_t filled() const;
};

/// Removes a record from the front of `text` and splits it. A quote is special only at the start of a field.
/// Values point into `text`, or into `strings` where doubled quotes had to be undone.
/// After max_fields values, it gives only one more and passes over the rest of the line.
void take_record(std::string_view& text, Dialect dialect, Fields& fields, std::deque<std::string>& strings);

/// Throws InputError for more than max_fields.
void check_width(std::size_t width, Place place);

/// Throws InputError for a quote that is left open, for more than `width` fields, or for fewer than `needed`.
void check_record(const Fields& fields, Dialect dialect, std::size_t width, std::size_t needed, Place place);

/// The length of the whole records at the start of `text`. It looks only at quotes, so it is much faster
/// than splitting.
std::size_t records_end(std::string_view text, Dialect dialect);

}  // namespace equirun::io
