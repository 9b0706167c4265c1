#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "lib/compute/source.hpp"

namespace equirun::test {

/// All that are present, or the one that EQUIRUN_TEST_ON names. Having none is a failure.
const std::vector<DeviceInfo>& tested_devices();

/// Runs `body` on every device, a CPU in both shapes.
void on_every_device(const std::function<void(Device&)>& body, DeviceOptions options = {});

/// Says that the running test leaves something out on `device`, and why. The caller then returns.
void skip_on(const Device& device, std::string_view reason);

/// Whether `device` is a CPU in the gpu shape, which compiles and runs slowly. If so, this says that it is skipped.
bool skips_slow_shape(const Device& device);

/// Whether EQUIRUN_TEST_FULL asks for the slow, exhaustive form of the tests that have one.
bool full_run();

/// An output filled with junk, between guards, so that both missing and stray writes show.
template <class T>
class Guarded {
 public:
  Guarded(Device& device, std::size_t size) : device_(device), size_(size) {
    std::vector<T> junk(size + 2 * guard);
    std::memset(junk.data(), junk_byte, junk.size() * sizeof(T));
    buffer_ = device.upload<T>(junk);
  }

  Out<T> view() { return buffer_.slice(guard, size_); }

  std::vector<T> read() {
    for (const std::size_t first : {std::size_t{0}, guard + size_}) {
      const std::vector<T> values = device_.download(buffer_.slice(first, guard));
      const auto bytes = std::as_bytes(std::span(values));
      CHECK(std::all_of(bytes.begin(), bytes.end(),
                        [](std::byte byte) { return byte == std::byte{junk_byte}; }));
    }
    return device_.download(view());
  }

 private:
  static constexpr std::size_t guard = 4096 / sizeof(T);  // A multiple of every device's alignment.
  static constexpr unsigned char junk_byte = 0xA5;

  Device& device_;
  std::size_t size_;
  Buffer<T> buffer_;
};

}  // namespace equirun::test
