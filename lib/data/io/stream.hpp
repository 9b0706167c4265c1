#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace equirun::io {

/// How a pipe is read.
enum class Buffering {
  whole_pieces,
  prompt,  ///< Each line is passed on as soon as it has come.
};

/// Bytes that are read once, front to back, with any amount of look-ahead.
/// What peek and peek_lines return depends on the bytes alone, and not on how a pipe delivered them.
class Stream {
 public:
  static constexpr std::size_t piece_bytes = std::size_t{64} << 10;

  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// The next `size` bytes, or all that are left. The view lasts until the next peek.
  std::string_view peek(std::size_t size);
  /// Like peek, but it ends with the last of `lines` line feeds, and waits for nothing after that.
  std::string_view peek_lines(std::size_t size, std::size_t lines);
  /// Whatever is at hand; empty only at the end.
  std::string_view peek_some();
  /// Whatever is at hand, without waiting.
  [[nodiscard]] std::string_view at_hand() const { return std::string_view(buffer_).substr(start_); }
  /// Moves past bytes that a peek has shown.
  void skip(std::size_t size) { start_ += size; }
  /// The share of the file underneath that has been fetched, or 0 if its size is unknown.
  [[nodiscard]] virtual double share_read() const = 0;

 private:
  /// Appends about a piece to `buffer`. Returns false once nothing more will come.
  virtual bool refill(std::string& buffer) = 0;

  std::string buffer_;
  std::size_t start_ = 0;
  bool ended_ = false;
};

/// A file's own bytes, or standard input's for "-". Throws InputError if it cannot be opened.
std::unique_ptr<Stream> open_file(const std::string& path, Buffering buffering = {});

/// Like open_file, but decompresses gzip and zstd, with any number of members or frames.
/// Reading throws InputError if the compressed data is damaged or cut short.
std::unique_ptr<Stream> open_decompressed(const std::string& path, Buffering buffering = {});

/// Whether a file that starts with `head` is gzip or zstd.
bool is_compressed(std::string_view head);

}  // namespace equirun::io
