#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace detail {

/// HostArray's untyped storage. Small arrays use the heap, and large ones mapped pages that grow by mremap.
/// On disk it is a mapped, unlinked file, which cannot outlive the process.
class HostBytes {
 public:
  /// The unit of growth and of release: the most that the kernel maps at one fault.
  static constexpr std::size_t step = std::size_t{2} << 20;

  HostBytes() = default;
  HostBytes(const HostBytes& other);
  HostBytes(HostBytes&& other) noexcept { swap(other); }
  HostBytes& operator=(HostBytes other) noexcept {
    swap(other);
    return *this;
  }
  ~HostBytes();

  [[nodiscard]] void* data() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool on_disk() const { return file_ >= 0; }

  void resize(std::size_t size);
  void write(std::size_t at, const void* bytes, std::size_t size);
  void append(const void* bytes, std::size_t size);
  void spill_beyond(std::uint64_t size, const std::string& folder);
  void move_to_disk(const std::string& folder);
  void release(std::size_t first, std::size_t size) const;

 private:
  void swap(HostBytes& other) noexcept;
  void set_capacity(std::size_t capacity);
  [[nodiscard]] bool mapped() const { return capacity_ >= step; }
  [[noreturn]] void fail(int error, std::size_t size) const;

  char* bytes_ = nullptr;  ///< Zero from `size_` to `capacity_`.
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::uint64_t spill_size_ = UINT64_MAX;
  std::string folder_;
  int file_ = -1;
};

}  // namespace detail

/// An array that may outgrow the host's memory. It never holds two copies of itself as it grows, and it can move
/// to a temporary file, whose pages the system brings in as they are used.
///
/// An empty `folder` stands for $TMPDIR, or else /var/tmp. One that cannot be written is an InputError, and a full
/// disk a SystemError.
template <class T>
class HostArray {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(std::max_align_t));

 public:
  using value_type = T;

  HostArray() = default;
  explicit HostArray(std::size_t size) { resize(size); }
  HostArray(const std::vector<T>& values) { append(values.data(), values.size()); }
  HostArray(std::initializer_list<T> values) { append(values.begin(), values.size()); }

  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(T); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] T* data() { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(bytes_.data()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

  /// New elements are zero.
  void resize(std::size_t size) { bytes_.resize(size * sizeof(T)); }
  void push_back(T value) { append(&value, 1); }
  /// `values` lie outside the array. On disk, what is appended needs no release.
  void append(const T* values, std::size_t count) { bytes_.append(values, count * sizeof(T)); }
  /// Overwrites elements. On disk they do not enter the process's memory.
  void write(std::size_t first, const T* values, std::size_t count) {
    bytes_.write(first * sizeof(T), values, count * sizeof(T));
  }

  [[nodiscard]] bool on_disk() const { return bytes_.on_disk(); }
  void move_to_disk(const std::string& folder = {}) { bytes_.move_to_disk(folder); }
  /// Moves to disk as soon as it has more than `count` elements.
  void spill_beyond(std::size_t count, const std::string& folder = {}) {
    bytes_.spill_beyond(count * sizeof(T), folder);
  }
  /// On disk, takes elements out of the process's memory, with their neighbours up to 2 MiB away. They keep their
  /// values, and come back when used.
  void release(std::size_t first, std::size_t count) const {
    bytes_.release(first * sizeof(T), count * sizeof(T));
  }
  void release() const { release(0, size()); }

  /// Calls `visit(span)` for consecutive pieces, and releases each.
  template <class Visit>
  void for_each_piece(Visit visit) const {
    constexpr std::size_t most = std::max<std::size_t>(detail::HostBytes::step / sizeof(T), 1);
    for (std::size_t first = 0; first < size(); first += most) {
      const std::span<const T> piece(data() + first, std::min(most, size() - first));
      visit(piece);
      release(first, piece.size());
    }
  }

  friend bool operator==(const HostArray& a, const HostArray& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  detail::HostBytes bytes_;
};

}  // namespace equirun
#pragma GCC visibility pop
