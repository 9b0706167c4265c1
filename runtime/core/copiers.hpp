#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace equirun::detail {

/// A memcpy on several threads. They stay between copies, since starting one can cost as much as its share.
class Copiers {
 public:
  /// The caller is one of the `threads`.
  explicit Copiers(unsigned threads);

  void copy(std::byte* to, const std::byte* from, std::size_t size_bytes);

 private:
  /// Takes parts until none is left.
  void help(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable done_;
  std::byte* to_ = nullptr;
  const std::byte* from_ = nullptr;
  std::size_t untaken_bytes_ = 0;
  unsigned busy_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace equirun::detail
