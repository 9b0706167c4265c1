// Guards for the files that a job writes. The checks are for before the work; they throw InputError, and pass over empty paths.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// Each output must be writable, and be neither an input nor another output.
void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

/// For a file that is written out of order, or again and again.
void check_not_streamed(const std::string& path, std::string_view what);

/// Whether one of them is the pipe or the file that standard output goes to, which then has no room for a summary.
bool takes_standard_output(const std::vector<std::string>& outputs);

/// If `input` is a folder, no output may be one of its documents.
void check_outside_folder(const std::vector<std::string>& outputs, const std::string& input,
                          const std::vector<std::string>& exclude);

/// Held from reading a file to replacing it, so that nobody else does the same meanwhile.
class FileLock {
 public:
  /// Locks only if `input` and `output` are one file, and its file system has locks.
  /// Throws InputError if another holds the lock.
  FileLock(const std::string& input, const std::string& output);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_ = -1;
};

}  // namespace equirun
#pragma GCC visibility pop
