#pragma once

#include <string>

namespace equirun::store {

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

}  // namespace equirun::store
