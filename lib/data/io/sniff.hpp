// What the first bytes of a file say about it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace equirun::io {

/// Whether a file that starts with `head` is an xlsx workbook.
bool is_workbook(std::string_view head);

/// If a file that starts with `head` is an archive or a known binary format: what it is and what to do.
std::optional<std::string_view> known_binary_format(std::string_view head);

/// Whether `head` has more control characters than text would.
bool looks_binary(std::string_view head);

/// The UTF-16 that `head` resembles, if it has zero bytes beside its ASCII characters. This tells such text from
/// binary data, and goes into a message; it never chooses an encoding.
std::optional<std::string_view> resembled_utf16(std::string_view head);

struct EncodingMark {
  std::string encoding;  ///< As iconv names it.
  std::size_t size = 0;  ///< Bytes to skip.
};

std::optional<EncodingMark> byte_order_mark(std::string_view head);

}  // namespace equirun::io
