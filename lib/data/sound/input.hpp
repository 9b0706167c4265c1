// The bytes of a file or a pipe.
#pragma once

#include <cstdint>
#include <equirun/audio.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace equirun::audio {

/// A file may be read anywhere. A pipe may be read again as far as head() has looked, and from there only onwards.
class Input {
 public:
  /// "-" is standard input. With `contents`, nothing is opened. `scratch` is HostContext::scratch, for spool().
  /// Throws InputError if the file cannot be opened.
  explicit Input(std::string path, std::shared_ptr<const std::string> contents = nullptr,
                 std::string scratch = {});
  explicit Input(const Recording& recording, std::string scratch = {})
      : Input(recording.path, recording.contents, std::move(scratch)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_pipe() const { return pipe_; }
  /// Of a file.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// A path that opens the same bytes for other readers, unless they are still a pipe's.
  [[nodiscard]] std::string alias() const;

  /// The first `size` bytes, or all that there are. For use before read(); the view lasts until the next call.
  std::string_view head(std::size_t size);
  /// Fills `out` unless the input ends first, and returns the count.
  std::size_t read(std::uint64_t offset, std::span<char> out);

  /// Turns a pipe that only head() has touched into a file in the scratch folder. While the result is held, an
  /// Input of the same path reads that file.
  std::shared_ptr<const void> spool();

 private:
  struct Descriptor;

  /// Appends up to `size` bytes to the window. Returns false at the end.
  bool fetch(std::size_t size);

  std::string path_;
  std::shared_ptr<const std::string> contents_;
  std::string scratch_;
  std::shared_ptr<const Descriptor> descriptor_;
  bool pipe_ = false;
  std::uint64_t size_ = 0;
  std::string window_;
  std::uint64_t window_start_ = 0;
};

}  // namespace equirun::audio
