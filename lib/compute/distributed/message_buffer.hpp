#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <equirun/error.hpp>
#include <equirun/matrix.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace equirun::distributed {

/// Values on their way to another rank, which takes them out in the order in which they were put in.
///
/// A struct that owns memory says what its parts are with a function `pack(MessageBuffer&, T&)`, which calls serialize().
/// That one function then serves both directions.
class MessageBuffer {
 public:
  template <class... Values>
  void put(const Values&... values) {
    taking_ = false;
    serialize(const_cast<Values&>(values)...);  // Putting only reads them.
  }

  template <class... Values>
  void take(Values&... values) {
    taking_ = true;
    serialize(values...);
  }

  template <class... Values>
  void serialize(Values&... values) {
    (serialize_one(values), ...);
  }

  std::vector<std::byte> bytes;

 private:
  void serialize_bytes(std::span<std::byte> value) {
    if (!taking_) return static_cast<void>(bytes.insert(bytes.end(), value.begin(), value.end()));
    if (value.size() > bytes.size() - taken_) throw SystemError("a message from another rank is cut short");
    std::copy_n(bytes.data() + taken_, value.size(), value.begin());
    taken_ += value.size();
  }

  void serialize_one(Matrix& matrix) {
    std::uint64_t rows = matrix.rows();
    std::uint64_t columns = matrix.columns();
    serialize(rows, columns);
    if (taking_) matrix = Matrix(rows, columns);
    serialize_bytes(std::as_writable_bytes(matrix.values()));
  }

  template <class T>
  void serialize_one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      serialize_bytes(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.resize(0); }) {
      std::uint64_t size = value.size();
      serialize(size);
      if (taking_) value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        serialize_bytes(std::as_writable_bytes(std::span(value)));
      } else {
        for (auto& element : value) serialize(element);
      }
    } else if constexpr (requires { value.second; }) {
      serialize(value.first, value.second);
    } else {
      pack(*this, value);
    }
  }

  bool taking_ = false;
  std::size_t taken_ = 0;
};

}  // namespace equirun::distributed
