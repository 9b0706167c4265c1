#include "runtime/core/copiers.hpp"

#include <algorithm>
#include <cstring>

namespace equirun::detail {

Copiers::Copiers(unsigned threads) {
  for (unsigned count = 1; count < threads; ++count) {
    helpers_.emplace_back([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (posted_.wait(lock, stop, [&] { return untaken_bytes_ != 0; })) help(lock);
    });
  }
}

void Copiers::help(std::unique_lock<std::mutex>& lock) {
  while (untaken_bytes_ != 0) {
    const std::size_t size = std::min<std::size_t>(untaken_bytes_, 512 << 10);
    const std::size_t first = untaken_bytes_ -= size;
    ++busy_;
    lock.unlock();
    std::memcpy(to_ + first, from_ + first, size);
    lock.lock();
    if (--busy_ == 0) done_.notify_one();
  }
}

void Copiers::copy(std::byte* to, const std::byte* from, std::size_t size_bytes) {
  std::unique_lock lock(mutex_);
  to_ = to;
  from_ = from;
  untaken_bytes_ = size_bytes;
  posted_.notify_all();
  help(lock);
  done_.wait(lock, [&] { return busy_ == 0; });
}

}  // namespace equirun::detail
