#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "runtime/opencl/api.hpp"

namespace equirun::opencl {

/// The commands of a context that have yet to be seen to succeed. One that fails while it runs need only say so
/// in its own event: clFinish and a later read may both report success.
class Ledger {
 public:
  void add(const cl::Event& event, const std::string& command);
  /// Throws DeviceError if a command has failed, and from then on, since the context is no longer sound.
  void check();

 private:
  void settle(bool all);

  std::mutex mutex_;  // Any thread may wait.
  std::deque<std::pair<cl::Event, std::string>> open_;
  std::string failure_;
};

}  // namespace equirun::opencl
