#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace equirun {

namespace detail {

/// A file without a name, mapped into memory. It goes when the process does.
class ScratchFile {
 public:
  /// An empty `folder` stands for $TMPDIR, or else /var/tmp. Throws InputError if it cannot be written.
  explicit ScratchFile(std::string folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] void* data() const { return pages_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// New bytes are zero. Throws SystemError if the disk is full.
  void resize(std::size_t size_bytes);
  void release(std::size_t first_byte, std::size_t size_bytes) const;

 private:
  std::string folder_;
  int descriptor_;
  void* pages_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace detail

/// An array that may outgrow the host's memory. It is a vector until move_to_disk(), and from then on a
/// temporary file, whose pages the system brings in as they are used.
template <class T>
class HostArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  HostArray() = default;
  explicit HostArray(std::size_t size) : memory_(size) {}
  HostArray(std::vector<T> values) : memory_(std::move(values)) {}
  HostArray(std::initializer_list<T> values) : memory_(values) {}
  HostArray(HostArray&&) noexcept = default;
  HostArray(const HostArray& other) {
    if (other.on_disk()) move_to_disk(other.file_->folder());
    append(other.data(), other.size());
  }
  HostArray& operator=(HostArray other) noexcept {
    memory_.swap(other.memory_);
    file_.swap(other.file_);
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return file_ ? file_->size() / sizeof(T) : memory_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] T* data() { return file_ ? static_cast<T*>(file_->data()) : memory_.data(); }
  [[nodiscard]] const T* data() const { return file_ ? static_cast<T*>(file_->data()) : memory_.data(); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

  /// New elements are zero.
  void resize(std::size_t size) { file_ ? file_->resize(size * sizeof(T)) : memory_.resize(size); }
  void push_back(T value) { append(&value, 1); }
  void append(const T* values, std::size_t count) {
    if (!file_) return static_cast<void>(memory_.insert(memory_.end(), values, values + count));
    resize(size() + count);
    std::copy_n(values, count, end() - count);
  }

  [[nodiscard]] bool on_disk() const { return file_ != nullptr; }
  /// An empty `folder` stands for $TMPDIR, or else /var/tmp.
  void move_to_disk(const std::string& folder = {}) {
    if (file_) return;
    HostArray moved;
    moved.file_ = std::make_unique<detail::ScratchFile>(folder);
    moved.append(data(), size());
    moved.release();
    *this = std::move(moved);
  }
  /// On disk, takes elements out of the process's memory. They keep their values, and come back when used.
  void release(std::size_t first, std::size_t count) const {
    if (file_) file_->release(first * sizeof(T), count * sizeof(T));
  }
  void release() const { release(0, size()); }

  friend bool operator==(const HostArray& a, const HostArray& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::vector<T> memory_;
  std::unique_ptr<detail::ScratchFile> file_;
};

}  // namespace equirun
