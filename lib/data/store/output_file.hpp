#pragma once

#include <sys/types.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace equirun::store {

/// Repeats `step(bytes done)`, a read or write that may do only a part, until all is done. If it fails, errno says why.
template <class Step>
bool transfer_all(std::size_t size_bytes, const Step& step) {
  for (std::size_t done = 0; done < size_bytes;) {
    const ssize_t moved = step(done);
    if (moved == 0) errno = EIO;
    if (moved <= 0 && errno != EINTR) return false;
    if (moved > 0) done += static_cast<std::size_t>(moved);
  }
  return true;
}

/// Replaces a file atomically on commit(), so that a failure or a kill leaves the old one whole. The data goes to an
/// O_TMPFILE, which gets a hidden name just before the rename; without O_TMPFILE it has that name from the start.
/// The next writer removes a hidden file that a kill left. A pipe or a device, such as /dev/stdout, is written directly.
class OutputFile {
 public:
  /// Throws InputError if `path` cannot be written, or SystemError if the disk is at fault. Leaves `path` as it is.
  static void check_writable(const std::string& path);
  static bool is_standard_output(const std::string& path);

  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// All are unbuffered, and throw SystemError.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

  // For a regular file, from any number of threads.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Starts writing a range back to the disk, so that commit() has less to wait for.
  void start_flush(std::uint64_t offset, std::uint64_t size_bytes) const;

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
