#include "lib/data/io/text_file.hpp"

#include <utility>

#include "lib/base/ascii.hpp"

namespace equirun::io {

TextFile::TextFile(const std::string& path, const Decoding& decoding, Warnings& warnings)
    : TextFile(path, decode(open_decompressed(path), path, decoding, warnings, {}), warnings, {}) {}

TextFile::TextFile(std::string path, std::unique_ptr<Stream> text, Warnings& warnings, Buffering buffering,
                   bool is_sheet)
    : path_(std::move(path)),
      warnings_(&warnings),
      stream_(std::move(text)),
      prompt_(buffering == Buffering::prompt),
      is_sheet_(is_sheet) {}

std::string_view TextFile::peek(std::size_t window, const RecordsEnd& records_end) {
  for (; window <= max_record_bytes; window *= 2) {
    const std::string_view text = stream_->peek(window);
    const std::size_t size = text.size() < window ? text.size() : records_end(text);
    if (size > 0 || text.empty()) return text.substr(0, size);
  }
  reject_at({path_, line_}, "the record that starts with {} is longer than the limit of {} MiB",
            excerpt(stream_->peek(Stream::piece_bytes)), max_record_bytes >> 20);
}

std::string_view TextFile::peek(const RecordsEnd& records_end) {
  // A pipe is waited for one line at a time. Its end, and a very long record, are read like a file's.
  for (std::size_t lines = 1; prompt_ && peek_lines(lines).ends_with('\n');) {
    const std::string_view text = stream_->at_hand();
    if (const std::size_t size = records_end(text)) return text.substr(0, size);
    if (count_lines(text) < lines || text.size() > chunk_bytes) break;
    lines = count_lines(text) + 1;
  }
  return peek(chunk_bytes, records_end);
}

std::string_view TextFile::peek_lines(std::size_t lines) {
  const std::string_view text = stream_->peek_lines(max_record_bytes + 1, lines);
  if (text.size() <= max_record_bytes) return text;
  const std::size_t whole = lines_end(text);
  reject_at({path_, line_ + count_lines(text.substr(0, whole))},
            "the line that starts with {}{} is longer than the limit of {} MiB", excerpt(text.substr(whole)),
            whole > 0 ? ", with those before it," : "", max_record_bytes >> 20);
}

void TextFile::skip(std::size_t size) {
  line_ += count_lines(stream_->peek(size));
  stream_->skip(size);
}

bool TextFile::take(std::string_view text, Chunk& chunk) {
  if (text.empty()) return false;
  chunk.first_line = line_;
  chunk.text = text;
  if (text.back() != '\n') chunk.text += '\n';
  skip(text.size());
  return true;
}

bool TextFile::read(Chunk& chunk, const RecordsEnd& records_end) {
  return take(peek(records_end), chunk);
}

bool TextFile::read_line(Chunk& line) {
  const auto line_end = [](std::string_view text) { return text.find('\n') + 1; };
  const std::string_view text = peek(256, line_end);
  return take(line_end(text) > 0 ? text.substr(0, line_end(text)) : text, line);
}

std::string TextFile::contents(std::size_t most_bytes) {
  const std::string_view text = stream_->peek(most_bytes + 1);
  if (text.size() > most_bytes) reject_at({path_}, "is longer than the limit of {} MiB", most_bytes >> 20);
  return std::string(text);
}

std::string read_side_file(const std::string& path, const std::string& main_encoding, Warnings& warnings) {
  return open_side_file(path, main_encoding, warnings).contents();
}

std::string read_text(const std::string& path, const std::string& encoding, Warnings& warnings,
                      std::size_t most_bytes) {
  return TextFile(path, {.encoding = encoding, .has_option = false}, warnings).contents(most_bytes);
}

}  // namespace equirun::io
