// Views of arrays as files hold them. They own nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace equirun::store {

/// Unsigned numbers of 1, 2, 4 or 8 bytes each.
class Numbers {
 public:
  Numbers() = default;
  Numbers(const void* aligned, std::size_t size, unsigned width)
      : data_(aligned), size_(size), width_(width) {}
  template <class T>
  explicit Numbers(std::span<const T> values) : Numbers(values.data(), values.size(), sizeof(T)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Calls `use` with a span of the stored type, so that a loop need not ask for the width each time.
  template <class Use>
  auto visit(const Use& use) const {
    if (width_ == 4) return use(as<std::uint32_t>());
    if (width_ == 8) return use(as<std::uint64_t>());
    return width_ == 2 ? use(as<std::uint16_t>()) : use(as<std::uint8_t>());
  }

  std::uint64_t operator[](std::size_t index) const {
    return visit([index](auto values) -> std::uint64_t { return values[index]; });
  }

 private:
  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {static_cast<const T*>(data_), size_};
  }

  const void* data_ = nullptr;
  std::size_t size_ = 0;
  unsigned width_ = 1;
};

/// Concatenated strings and their offsets.
struct Strings {
  std::string_view bytes;
  Numbers starts;  ///< One more than there are strings, or none.

  [[nodiscard]] std::size_t size() const { return starts.empty() ? 0 : starts.size() - 1; }
  std::string_view operator[](std::size_t index) const {
    return bytes.substr(starts[index], starts[index + 1] - starts[index]);
  }

  /// For strings in byte order: the index of the first that is not less than `text`.
  [[nodiscard]] std::size_t lower_bound(std::string_view text) const {
    std::size_t low = 0;
    for (std::size_t high = size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if ((*this)[middle] < text) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// For fewer than 2^32 strings in byte order: the index of `text`.
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view text) const {
    const std::size_t place = lower_bound(text);
    if (place == size() || (*this)[place] != text) return std::nullopt;
    return static_cast<std::uint32_t>(place);
  }
};

}  // namespace equirun::store
