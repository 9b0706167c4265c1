#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace equirun::store {

/// Writes a file without a name and puts it in place on commit(), so that a failure or a kill leaves an older
/// file whole. It has a hidden name just before that, or all along where the file system has no such files; the
/// next writer of the path removes one that a kill left. A pipe or a device, such as /dev/stdout, is written directly.
class OutputFile {
 public:
  /// Throws InputError if `path` cannot be written, or SystemError if the disk is at fault. Leaves `path` as it is.
  static void check_writable(const std::string& path);
  static bool is_standard_output(const std::string& path);

  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// False for a pipe or a device.
  [[nodiscard]] bool is_regular() const { return !target_.empty(); }

  /// All are unbuffered, and throw SystemError.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

  // For a regular file, from any number of threads.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  /// Sends a range on its way to the disk, so that commit() has less to wait for.
  void start_flush(std::uint64_t offset, std::uint64_t size_bytes) const;

  /// Drops the hidden name, if any, of a file that will never be committed.
  void remove_name();

 private:
  void create();
  template <class Take>
  bool take_hidden_name(const Take& take);
  std::string release_name();
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;  // `path_` with its links followed; empty when writing directly.
  std::string hidden_name_;
  int descriptor_ = -1;
};

}  // namespace equirun::store
