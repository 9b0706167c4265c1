// From bytes to UTF-8 with LF line ends.
#include <iconv.h>
#include <simdjson.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/io/sniff.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::io {
namespace {

constexpr std::string_view replacement_character = "\xef\xbf\xbd";
/// A line with more is not text, and would take seconds to reach the limit on its length.
constexpr std::size_t max_invalid_bytes_in_line = 1 << 20;

/// Rewrites CRLF as LF, a piece at a time. A lone CR ends a line only in a file that mostly uses those.
class LineEnds {
 public:
  void rewrite(std::string& buffer, std::size_t start, bool last) {
    buffer.insert(start, std::exchange(held_crs_, 0), '\r');
    for (; !last && held_crs_ < 2 && buffer.size() > start && buffer.back() == '\r'; ++held_crs_)
      buffer.pop_back();
    const std::size_t first_cr = buffer.find('\r', start);
    if (first_cr != std::string::npos) drop_paired_crs(buffer, first_cr);

    if (!cr_ends_lines_) {
      const std::string_view added = std::string_view(buffer).substr(start);
      const auto lone = static_cast<std::uint64_t>(std::ranges::count(added, '\r'));
      const std::uint64_t feeds = count_lines(added);
      if (lone + feeds > 0) cr_ends_lines_ = lone > feeds;
    }
    if (first_cr != std::string::npos && cr_ends_lines_.value_or(false))
      std::replace(&buffer[first_cr], &buffer[buffer.size()], '\r', '\n');
  }

 private:
  static void drop_paired_crs(std::string& buffer, std::size_t start) {
    std::size_t out = start;
    for (std::string_view rest = std::string_view(buffer).substr(start); !rest.empty();) {
      const std::size_t feed = rest.find('\n');
      const bool ended = feed != std::string_view::npos;
      std::string_view line = rest.substr(0, feed);
      rest.remove_prefix(line.size() + (ended ? 1 : 0));
      // Python's csv module writes CR CR LF on Windows, unless it is told otherwise.
      for (int crs = 0; ended && crs < 2 && line.ends_with('\r'); ++crs) line.remove_suffix(1);
      std::char_traits<char>::move(&buffer[out], line.data(), line.size());
      out += line.size();
      if (ended) buffer[out++] = '\n';
    }
    buffer.resize(out);
  }

  std::optional<bool> cr_ends_lines_;
  std::size_t held_crs_ = 0;
};

class DecodedStream final : public Stream {
 public:
  DecodedStream(std::unique_ptr<Stream> source, std::string path, Decoding decoding, Warnings& warnings,
                Buffering buffering)
      : source_(std::move(source)),
        path_(std::move(path)),
        decoding_(std::move(decoding)),
        warnings_(warnings),
        prompt_(buffering == Buffering::prompt) {
    const std::string_view head = prompt_ ? source_->peek_lines(piece_bytes, 1) : source_->peek(piece_bytes);
    if (const auto verdict = known_binary_format(head)) not_text(*verdict);
    const std::optional<EncodingMark> mark = byte_order_mark(head);
    if (mark) {
      source_->skip(mark->size);
      decoding_.encoding = mark->encoding;
    }
    if (!is_strict()) open_converter();

    // Naming an encoding forces a file to be read as text, but not the binary files of a folder.
    const bool may_be_binary =
        is_strict() || (decoding_.folder_total != nullptr && !mark && unit_bytes_ == 1);
    if (!may_be_binary || !looks_binary(head)) return;
    if (const auto utf16 = resembled_utf16(head)) {
      reject_at({path_, 1}, "has zero bytes, as UTF-16 does, but no byte-order mark; {}",
                advice(fmt::format("give its encoding, such as " OPTION("encoding={}"), *utf16)));
    }
    not_text("holds binary data; if it is text, " + advice("give its " OPTION("encoding")));
  }

  [[nodiscard]] double share_read() const override { return source_->share_read(); }

 private:
  /// Whether nothing names the encoding, so that the file must be UTF-8.
  [[nodiscard]] bool is_strict() const { return decoding_.encoding == "auto"; }

  [[nodiscard]] std::string advice(const std::string& with_option) const {
    return decoding_.has_option ? with_option : "save it as UTF-8";
  }

  [[noreturn]] void not_text(std::string_view verdict) const {
    throw NotText(fmt::format("{}: {}", Place{path_}.text(), verdict));
  }

  void open_converter() {
    const std::string& encoding = decoding_.encoding;
    // Python's spellings, such as latin-1 and utf_16_le, are iconv's without the punctuation.
    std::string plain = to_lower(encoding);
    std::erase_if(plain, [](char c) { return !is_alphanumeric(c); });
    if (plain == "utf8" || plain == "utf8sig") return;
    if (plain.starts_with("utf16") || plain.starts_with("ucs2")) unit_bytes_ = 2;
    if (plain.starts_with("utf32") || plain.starts_with("ucs4")) unit_bytes_ = 4;
    for (const std::string& name : {encoding, plain}) {
      if (converter_ || plain.empty()) break;
      iconv_t converter = iconv_open("UTF-8", name.c_str());
      if (reinterpret_cast<std::intptr_t>(converter) != -1) converter_.reset(converter);
    }
    if (!converter_) {
      reject_at({path_}, "the encoding {} is unknown; give " OPTION("encoding") " a name from iconv -l",
                excerpt(encoding));
    }
  }

  bool refill(std::string& buffer) override {
    if (refused_byte_) {
      reject_at({path_, line_}, "has the byte {:#04x}, which is not UTF-8; {}", *refused_byte_,
                advice("give the input's encoding, such as " OPTION(
                    "encoding=windows-1252") " for Western European text "
                                             "(iconv -l lists the others), or " OPTION(
                                                 "encoding=utf-8") " to replace stray bytes"));
    }
    const std::size_t wanted = prompt_ ? unfinished_bytes_ + 1 : piece_bytes;
    const bool last = source_->peek(wanted).size() < wanted;
    const std::string_view piece = source_->at_hand().substr(0, piece_bytes);

    const std::size_t start = buffer.size();
    const std::uint64_t invalid_before = invalid_bytes_;
    const std::size_t used =
        converter_ ? convert(piece, last, buffer) : copy(last ? piece : whole_characters(piece), buffer);
    source_->skip(used);
    unfinished_bytes_ = piece.size() - used;
    line_ends_.rewrite(buffer, start, last || refused_byte_);
    drop_file_marks(buffer, start);
    count(std::string_view(buffer).substr(start), invalid_bytes_ - invalid_before);
    if (last && invalid_bytes_ > 0) warn_of_invalid_bytes();
    return !last || refused_byte_;
  }

  /// Counts the lines of newly decoded text, in which `invalid` bytes were replaced.
  void count(std::string_view text, std::uint64_t invalid) {
    if (invalid > 0 && first_invalid_line_ == 0)
      first_invalid_line_ = line_ + count_lines(text.substr(0, text.find(replacement_character)));
    const std::uint64_t lines = count_lines(text);
    line_ += lines;
    invalid_in_line_ = lines == 0 ? invalid_in_line_ + invalid : 0;
    if (invalid_in_line_ > max_invalid_bytes_in_line) {
      reject_at({path_, line_}, "has more than the limit of {} bytes that are not valid {}",
                max_invalid_bytes_in_line, printable(decoding_.encoding));
    }
  }

  void warn_of_invalid_bytes() {
    std::string message =
        fmt::format("bytes that are not valid {}, replaced by U+FFFD", printable(decoding_.encoding));
    // A folder's files share one wording, so that the report can group them.
    if (decoding_.folder_total != nullptr) {
      *decoding_.folder_total += invalid_bytes_;
    } else {
      message += fmt::format(": {}", invalid_bytes_);
    }
    warnings_.add({path_, first_invalid_line_}, message, false);
  }

  /// Files that were joined keep their byte-order marks, and DOS's copy ends them with Ctrl-Z.
  void drop_file_marks(std::string& buffer, std::size_t start) {
    constexpr std::string_view order_mark = "\xef\xbb\xbf";
    if (start == buffer.size()) return;
    std::size_t out = std::min(buffer.find(order_mark, start), buffer.find('\x1a', start));
    if (out != std::string::npos) {
      for (std::string_view rest = std::string_view(buffer).substr(out); !rest.empty();) {
        const bool starts_line = out == start ? at_line_start_ : buffer[out - 1] == '\n';
        const std::size_t mark = !starts_line                   ? 0
                                 : rest.starts_with(order_mark) ? order_mark.size()
                                 : rest[0] == '\x1a'            ? 1
                                                                : 0;
        if (mark == 0) buffer[out++] = rest[0];
        rest.remove_prefix(std::max<std::size_t>(mark, 1));
      }
      buffer.resize(out);
    }
    if (start < buffer.size()) at_line_start_ = buffer.back() == '\n';
  }

  /// This and convert append to `buffer`, and return how much of `piece` they used. A refusal waits for the next
  /// refill, so that a pipe's earlier rows are still handed out.
  std::size_t copy(std::string_view piece, std::string& buffer) {
    if (simdjson::validate_utf8(piece)) {
      buffer += piece;
      return piece.size();
    }
    std::size_t copied = 0;
    for (std::size_t at = 0; at < piece.size();) {
      const Character next = is_ascii(piece[at]) ? Character{piece[at]} : first_character(piece.substr(at));
      at += next.size;
      if (next.valid()) continue;
      buffer.append(piece, copied, at - 1 - copied);
      if (is_strict()) {
        refused_byte_ = static_cast<unsigned char>(piece[at - 1]);
        return at;
      }
      buffer += replacement_character;
      copied = at;
      ++invalid_bytes_;
    }
    buffer.append(piece, copied);
    return piece.size();
  }

  std::size_t convert(std::string_view piece, bool last, std::string& buffer) {
    char* in = const_cast<char*>(piece.data());
    std::size_t in_left = piece.size();
    // Room for the whole result: glibc converts in two steps, and repeats the first whenever the output is full.
    converted_.resize(std::max(converted_.size(), 4 * piece.size() + 16));
    const auto step = [&](char** from) {
      char* out = converted_.data();
      std::size_t out_left = converted_.size();
      const bool done = iconv(converter_.get(), from, &in_left, &out, &out_left) != SIZE_MAX;
      const int failure = done ? 0 : errno;
      buffer.append(converted_.data(), out);
      return failure;
    };
    while (in_left > 0) {
      const int failure = step(&in);
      if (failure == EINVAL && !last) break;  // The next piece completes this character.
      if (failure == 0 || failure == E2BIG) continue;
      buffer += replacement_character;
      const std::size_t bad = std::min(unit_bytes_, in_left);
      in += bad;
      in_left -= bad;
      invalid_bytes_ += bad;
    }
    if (last) step(nullptr);  // Some converters hold a letter back in case an accent follows.
    return piece.size() - in_left;
  }

  std::unique_ptr<Stream> source_;
  std::string path_;
  Decoding decoding_;
  Warnings& warnings_;
  bool prompt_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string converted_;
  std::size_t unit_bytes_ = 1;
  std::size_t unfinished_bytes_ = 0;  ///< Of a character that the last piece cut short.
  LineEnds line_ends_;
  std::uint64_t line_ = 1;
  bool at_line_start_ = true;
  std::optional<unsigned> refused_byte_;
  std::uint64_t invalid_bytes_ = 0;
  std::uint64_t invalid_in_line_ = 0;
  std::uint64_t first_invalid_line_ = 0;
};

}  // namespace

std::unique_ptr<Stream> decode(std::unique_ptr<Stream> bytes, const std::string& path,
                               const Decoding& decoding, Warnings& warnings, Buffering buffering) {
  return std::make_unique<DecodedStream>(std::move(bytes), path, decoding, warnings, buffering);
}

TextFile open_side_file(const std::string& path, const std::string& main_encoding, Warnings& warnings) {
  std::unique_ptr<Stream> bytes = open_decompressed(path);
  Decoding decoding{.has_option = false};
  if (main_encoding != "auto") {
    std::string_view text = bytes->peek(TextFile::max_record_bytes);
    if (text.size() == TextFile::max_record_bytes) text = whole_characters(text);
    if (!byte_order_mark(text) && (!simdjson::validate_utf8(text) || looks_binary(text))) {
      decoding.encoding = main_encoding;
      warnings.add({path}, fmt::format("read as {}, like the main input; if that is wrong, save it as UTF-8",
                                       printable(main_encoding)));
    }
  }
  return {path, decode(std::move(bytes), path, decoding, warnings, {}), warnings, {}};
}

}  // namespace equirun::io
