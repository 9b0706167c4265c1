#pragma once

#include <mutex>
#include <set>

namespace equirun::opencl {

/// The least number that no other living LiveNumber has, so that the same few recur from run to run.
class LiveNumber {
 public:
  LiveNumber() {
    const std::scoped_lock lock(taken().mutex);
    while (!taken().numbers.insert(value_).second) ++value_;
  }

  LiveNumber(const LiveNumber&) = delete;
  LiveNumber& operator=(const LiveNumber&) = delete;

  ~LiveNumber() {
    const std::scoped_lock lock(taken().mutex);
    taken().numbers.erase(value_);
  }

  [[nodiscard]] unsigned value() const { return value_; }

 private:
  struct Taken {
    std::mutex mutex;
    std::set<unsigned> numbers;
  };

  static Taken& taken() {
    static auto* const all = new Taken;  // Never freed, since a device may outlive other statics.
    return *all;
  }

  unsigned value_ = 0;
};

}  // namespace equirun::opencl
