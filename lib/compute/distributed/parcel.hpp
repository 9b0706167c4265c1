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

namespace equirun::team {

/// Values on their way to another rank, which takes them out in the order in which they were put in.
///
/// A struct that owns memory says what its parts are with a function `pack(Parcel&, T&)`, which calls carry().
/// That one function then serves both directions.
class Parcel {
 public:
  template <class... Values>
  void put(const Values&... values) {
    taking_ = false;
    carry(const_cast<Values&>(values)...);  // Putting only reads them.
  }

  template <class... Values>
  void take(Values&... values) {
    taking_ = true;
    carry(values...);
  }

  template <class... Values>
  void carry(Values&... values) {
    (carry_one(values), ...);
  }

  std::vector<std::byte> bytes;

 private:
  void carry_bytes(std::span<std::byte> value) {
    if (!taking_) return static_cast<void>(bytes.insert(bytes.end(), value.begin(), value.end()));
    if (value.size() > bytes.size() - taken_) throw SystemError("a message from another rank is cut short");
    std::copy_n(bytes.data() + taken_, value.size(), value.begin());
    taken_ += value.size();
  }

  void carry_one(Matrix& matrix) {
    std::uint64_t rows = matrix.rows();
    std::uint64_t columns = matrix.columns();
    carry(rows, columns);
    if (taking_) matrix = Matrix(rows, columns);
    carry_bytes(std::as_writable_bytes(matrix.values()));
  }

  template <class T>
  void carry_one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      carry_bytes(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (requires { value.resize(0); }) {
      std::uint64_t size = value.size();
      carry(size);
      if (taking_) value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        carry_bytes(std::as_writable_bytes(std::span(value)));
      } else {
        for (auto& element : value) carry(element);
      }
    } else if constexpr (requires { value.second; }) {
      carry(value.first, value.second);
    } else {
      pack(*this, value);
    }
  }

  bool taking_ = false;
  std::size_t taken_ = 0;
};

}  // namespace equirun::team
