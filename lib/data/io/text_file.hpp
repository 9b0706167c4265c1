#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/data/io/stream.hpp"

namespace equirun::io {

/// The file is an archive or holds binary data.
class NotText : public InputError {
 public:
  using InputError::InputError;
};

/// A byte-order mark decides a file's encoding, and else `encoding`. Invalid bytes then become U+FFFD, and a warning
/// counts them. With neither, the file must be UTF-8.
struct Decoding {
  std::string encoding = "auto";  ///< Or a name that iconv knows.
  bool has_option = true;         ///< Whether a refusal may advise the option `encoding`.
  /// Set for the files of a folder, whose invalid bytes are added up here.
  std::atomic<std::uint64_t>* folder_total = nullptr;
};

/// Turns `bytes`, which open_decompressed gave for `path` with the same buffering, into valid UTF-8 with LF line ends.
/// `warnings` must outlive the stream. Opening and reading throw InputError.
std::unique_ptr<Stream> decode(std::unique_ptr<Stream> bytes, const std::string& path,
                               const Decoding& decoding, Warnings& warnings, Buffering buffering);

/// Whole records, to be parsed apart from the rest of the file. The text ends with a line feed.
struct Chunk {
  std::string text;
  std::uint64_t first_line = 1;
};

/// A text file, or standard input for "-", handed out in numbered lines or chunks. It may be compressed.
class TextFile {
 public:
  /// Small enough to stay in a core's cache from reading to parsing.
  static constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
  static constexpr std::size_t max_record_bytes = std::size_t{256} << 20;

  /// Gives the length of the whole records at the start of its argument, or 0 if the first is incomplete.
  using RecordsEnd = std::function<std::size_t(std::string_view)>;

  TextFile(const std::string& path, const Decoding& decoding, Warnings& warnings);
  /// Takes over `text`, which is as decode gives it. With Buffering::prompt, a chunk is the records that have come.
  TextFile(std::string path, std::unique_ptr<Stream> text, Warnings& warnings, Buffering buffering,
           bool is_sheet = false);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Warnings& warnings() const { return *warnings_; }
  /// Whether it is a workbook's sheet, written as CSV.
  [[nodiscard]] bool is_sheet() const { return is_sheet_; }
  /// The number of the next line.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] double share_read() const { return stream_->share_read(); }

  /// What read() would give next, without moving on. The view lasts until the next call.
  std::string_view peek(const RecordsEnd& records_end = lines_end);
  /// The next `lines` lines, or all that are left, likewise. Together they may be as long as one record.
  std::string_view peek_lines(std::size_t lines);
  /// Moves past text that a peek has shown.
  void skip(std::size_t size);

  /// Both return false at the end of the file.
  bool read(Chunk& chunk, const RecordsEnd& records_end = lines_end);
  bool read_line(Chunk& line);
  /// The rest of the file, without moving on. Throws InputError if it is longer than `most_bytes`.
  std::string contents(std::size_t most_bytes = max_record_bytes);

 private:
  std::string_view peek(std::size_t window, const RecordsEnd& records_end);
  bool take(std::string_view text, Chunk& chunk);

  std::string path_;
  Warnings* warnings_;
  std::unique_ptr<Stream> stream_;
  bool prompt_;
  bool is_sheet_;
  std::uint64_t line_ = 1;
};

/// Decodes text. An xlsx workbook instead gives its main sheet, as CSV with a record for each of the sheet's rows.
TextFile open_text_or_sheet(std::unique_ptr<Stream> bytes, const std::string& path, const Decoding& decoding,
                            Warnings& warnings, Buffering buffering = {});

/// Opens a list that accompanies the main input, such as stop words. If it has no byte-order mark and is not UTF-8,
/// it is read in `main_encoding`, with a warning, or refused if that is "auto".
TextFile open_side_file(const std::string& path, const std::string& main_encoding, Warnings& warnings);

/// All of such a list.
std::string read_side_file(const std::string& path, const std::string& main_encoding, Warnings& warnings);

/// All of a text file whose encoding the user has no option for.
std::string read_text(const std::string& path, const std::string& encoding, Warnings& warnings,
                      std::size_t most_bytes = TextFile::max_record_bytes);

}  // namespace equirun::io
