#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace equirun::store {

/// Writes under a temporary name and renames on commit(), so that a failure leaves an older file whole.
/// A pipe or a device, such as /dev/stdout, is written directly.
class OutputFile {
 public:
  /// Throws InputError if `path` cannot be written. Changes nothing.
  static void check_writable(const std::string& path);

  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Both are unbuffered, and throw SystemError.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;     // `path_` with its links followed.
  std::string temporary_;  // Empty when writing directly, and after commit().
  int descriptor_ = -1;
};

}  // namespace equirun::store
