#pragma once

#include <cstddef>
#include <equirun/error.hpp>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#pragma GCC visibility push(default)
namespace equirun {

namespace detail {

struct Allocation;

struct Region {
  const Allocation* allocation = nullptr;
  std::size_t offset_bytes = 0;
  std::size_t size_bytes = 0;
};

}  // namespace detail

/// A run of elements in device memory. Like std::span, it owns nothing and `const T` makes it read-only.
template <class T>
class View {
 public:
  View() = default;
  explicit View(detail::Region region) : region_(region) {}
  operator View<const T>() const { return View<const T>(region_); }

  [[nodiscard]] std::size_t size() const { return region_.size_bytes / sizeof(T); }
  [[nodiscard]] const detail::Region& region() const { return region_; }

  [[nodiscard]] View slice(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) {
      throw InputError("slice: " + std::to_string(count) + " elements from " + std::to_string(first) +
                       " do not lie within " + std::to_string(size()));
    }
    return View({region_.allocation, region_.offset_bytes + first * sizeof(T), count * sizeof(T)});
  }

 private:
  detail::Region region_;
};

/// Owns device memory, from Device::allocate. It may outlive its Device, and be dropped while work is queued.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(std::shared_ptr<const detail::Allocation> allocation, std::size_t size)
      : allocation_(std::move(allocation)), size_(size) {}
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  [[nodiscard]] std::size_t size() const { return allocation_ ? size_ : 0; }
  [[nodiscard]] View<T> view() { return View<T>(region()); }
  [[nodiscard]] View<const T> view() const { return View<const T>(region()); }
  [[nodiscard]] View<T> slice(std::size_t first, std::size_t count) { return view().slice(first, count); }
  operator View<T>() { return view(); }
  operator View<const T>() const { return view(); }

 private:
  [[nodiscard]] detail::Region region() const { return {allocation_.get(), 0, size() * sizeof(T)}; }

  std::shared_ptr<const detail::Allocation> allocation_;
  std::size_t size_ = 0;
};

/// Owns host memory, from Device::pin. It may outlive its Device. Dropping it waits for the device's queues.
class HostBuffer {
 public:
  HostBuffer() = default;
  HostBuffer(std::shared_ptr<std::byte> data, std::size_t size_bytes)
      : data_(std::move(data)), size_bytes_(size_bytes) {}
  HostBuffer(HostBuffer&&) noexcept = default;
  HostBuffer& operator=(HostBuffer&&) noexcept = default;

  [[nodiscard]] std::span<std::byte> bytes() const { return {data_.get(), data_ ? size_bytes_ : 0}; }

 private:
  std::shared_ptr<std::byte> data_;
  std::size_t size_bytes_ = 0;
};

}  // namespace equirun
#pragma GCC visibility pop
