#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace equirun::io {

/// Bytes that are read once, front to back, with any amount of look-ahead.
/// What a call returns depends on the bytes alone, and not on how a pipe delivered them.
class Stream {
 public:
  static constexpr std::size_t piece_bytes = std::size_t{64} << 10;

  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// The next `size` bytes, or all that are left. The view lasts until the next peek.
  std::string_view peek(std::size_t size);
  /// Whatever is at hand; empty only at the end.
  std::string_view peek_some();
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
std::unique_ptr<Stream> open_file(const std::string& path);

}  // namespace equirun::io
