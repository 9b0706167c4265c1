#include "lib/data/io/decode.hpp"

#include <iconv.h>
#include <simdjson.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <tuple>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/io/decompress.hpp"
#include "lib/data/io/east_asian.hpp"
#include "lib/data/io/sniff.hpp"

namespace equirun::io {
namespace {

constexpr std::string_view replacement_character = "\xef\xbf\xbd";
/// Such a line is not text, and would take seconds to reach the limit on its length.
constexpr std::size_t most_repairs_in_line = 1 << 20;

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
  DecodedStream(std::unique_ptr<Stream> source, std::string path, const std::string& encoding,
                Warnings& warnings, Pace pace, std::optional<std::string> main_encoding = {})
      : source_(std::move(source)),
        path_(std::move(path)),
        warnings_(warnings),
        pace_(pace),
        main_encoding_(std::move(main_encoding)) {
    std::string_view head = sample(piece_bytes);
    // In UTF-16LE, a line ends one byte after its line feed.
    if (head.size() % 2 != 0 && head.find('\0') != std::string_view::npos)
      head = source_->peek(head.size() + 1);
    if (const auto verdict = known_binary_format(head)) not_text(*verdict);
    if (const auto mark = byte_order_mark(head)) {
      source_->skip(mark->size);
      use(mark->encoding);
    } else if (encoding != "auto") {
      use(encoding);
    } else if (const auto utf16 = unmarked_utf16(head)) {
      use_guess(*utf16);
    } else if (looks_binary(head)) {
      not_text(main_encoding_
                   ? "holds binary data; if it is text, save it as UTF-8"
                   : "holds binary data; if it is text, name its encoding with " OPTION("encoding"));
    }
  }

  [[nodiscard]] double share_read() const override { return source_->share_read(); }

 private:
  [[noreturn]] void not_text(std::string_view verdict) const {
    throw NotText(fmt::format("{}: {}", Place{path_}.text(), verdict));
  }

  void use(const std::string& encoding) {
    encoding_ = encoding;
    // Python's spellings, such as latin-1 and utf_16_le, are iconv's without the punctuation.
    std::string plain = to_lower(encoding);
    std::erase_if(plain, [](char c) { return !is_alphanumeric(c); });
    if (plain == "utf8" || plain == "utf8sig") return;
    unit_bytes_ = plain.starts_with("utf32") ? 4 : plain.starts_with("utf16") ? 2 : 1;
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

  void use_guess(const std::string& encoding) {
    use(encoding);
    if (converter_) warn_of_guess(encoding);
  }

  void warn_of_guess(std::string_view encoding) {
    warnings_.add({path_}, fmt::format("read as {}; if that is wrong, {}", encoding,
                                       main_encoding_ ? "save it as UTF-8" : "give " OPTION("encoding")));
  }

  void choose_encoding(std::string_view text) {
    const bool valid = simdjson::validate_utf8(text);
    if (valid && passes_for_gb18030(text)) warn_of_guess("UTF-8, but it could be GB18030");
    const std::string guess = valid ? "UTF-8" : guess_encoding(text);
    const std::string main = to_lower(main_encoding_.value_or("auto"));
    const bool main_is_legacy = main != "auto" && !main.starts_with("utf") && !main.starts_with("ucs");
    use_guess(guess != "UTF-8" && main_is_legacy ? *main_encoding_ : guess);
  }

  /// The bytes that a guess may rest on.
  std::string_view sample(std::size_t size) {
    if (!pace_.prompt) return source_->peek(size);
    return source_->peek_lines(size, line_ < pace_.head_lines ? pace_.head_lines - line_ + 1 : 1);
  }

  /// The next bytes to decode, and whether they are the last.
  std::pair<std::string_view, bool> next_piece() {
    const std::size_t wanted = pace_.prompt ? unfinished_bytes_ + 1 : piece_bytes;
    const bool last = source_->peek(wanted).size() < wanted;
    return {source_->at_hand().substr(0, piece_bytes), last};
  }

  bool refill(std::string& buffer) override {
    auto [piece, last] = next_piece();
    // ASCII reads the same in every candidate, so the guess waits for the first other byte.
    if (encoding_.empty() && !all_ascii(piece)) {
      if (pace_.prompt && is_ascii(piece.front())) {
        // The sample then starts at that byte, however the pipe delivered it.
        piece = {piece.begin(), std::find_if_not(piece.begin(), piece.end(), is_ascii)};
      } else {
        choose_encoding(sample(4 * piece_bytes));
        std::tie(piece, last) = next_piece();
      }
    }
    const std::size_t start = buffer.size();
    const std::size_t used =
        converter_ ? convert(piece, last, buffer) : copy(last ? piece : whole_characters(piece), buffer);
    source_->skip(used);
    unfinished_bytes_ = piece.size() - used;
    line_ends_.rewrite(buffer, start, last);
    drop_file_marks(buffer, start);

    const std::string_view added = std::string_view(buffer).substr(start);
    if (const std::size_t repairs = std::exchange(repairs_, 0)) {
      repairs_in_line_ += repairs;
      warnings_.add({path_, line_ + count_lines(added.substr(0, added.find(replacement_character)))},
                    fmt::format("replaced bytes that are not valid {}; {}", encoding_,
                                main_encoding_ ? "save it as UTF-8" : "check " OPTION("encoding")),
                    !pace_.prompt);
    }
    const std::uint64_t lines = count_lines(added);
    line_ += lines;
    if (lines != 0) repairs_in_line_ = 0;
    if (repairs_in_line_ > most_repairs_in_line)
      reject_at({path_, line_}, "has more than the limit of {} bytes that are not valid {}",
                most_repairs_in_line, encoding_);
    return !last;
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
      buffer.append(piece, copied, at - 1 - copied).append(replacement_character);
      copied = at;
      ++repairs_;
    }
    buffer.append(piece, copied);
    return piece.size();
  }

  std::size_t convert(std::string_view piece, bool last, std::string& buffer) {
    char* in = const_cast<char*>(piece.data());
    std::size_t in_left = piece.size();
    // With room for all: glibc converts in two steps, and does the first again whenever the second runs out of it.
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
      ++repairs_;
    }
    if (last) step(nullptr);  // Some converters hold a letter back in case an accent follows.
    return piece.size() - in_left;
  }

  std::unique_ptr<Stream> source_;
  std::string path_;
  Warnings& warnings_;
  Pace pace_;
  std::optional<std::string> main_encoding_;  ///< Set for a side file.
  std::string encoding_;                      ///< Empty while undecided.
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string converted_;
  std::size_t unit_bytes_ = 1;
  std::size_t unfinished_bytes_ = 0;  ///< Of a character that the last piece cut short.
  LineEnds line_ends_;
  std::uint64_t line_ = 1;
  std::size_t repairs_ = 0;  ///< In this piece.
  std::size_t repairs_in_line_ = 0;
  bool at_line_start_ = true;
};

}  // namespace

std::unique_ptr<Stream> open_decoded(const std::string& path, const std::string& encoding,
                                     Warnings& warnings) {
  return decode(open_decompressed(path), path, encoding, warnings, {});
}

std::unique_ptr<Stream> open_side_file(const std::string& path, const std::string& main_encoding,
                                       Warnings& warnings) {
  return std::make_unique<DecodedStream>(open_decompressed(path), path, "auto", warnings, Pace{},
                                         main_encoding);
}

std::unique_ptr<Stream> decode(std::unique_ptr<Stream> bytes, const std::string& path,
                               const std::string& encoding, Warnings& warnings, Pace pace) {
  return std::make_unique<DecodedStream>(std::move(bytes), path, encoding, warnings, pace);
}

}  // namespace equirun::io
