#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace equirun::store {

/// A whole file, mapped for reading.
class MappedFile {
 public:
  /// Throws InputError if it cannot be read.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(pages_), size_};
  }
  /// Takes its pages out of the process's resident memory. They come back when they are read.
  void release() const;

 private:
  void* pages_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace equirun::store
