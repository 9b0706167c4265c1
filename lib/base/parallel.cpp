#include "lib/base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "lib/base/stop.hpp"

namespace equirun {

unsigned thread_count(unsigned requested) {
  if (requested != 0) return requested;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& task) {
  check_stop();
  std::atomic<std::size_t> next{0};
  const std::size_t workers = std::min<std::size_t>(thread_count(threads), count);
  std::mutex failure_mutex;
  std::exception_ptr failure;
  std::size_t failed_index = count;

  const auto work = [&](unsigned worker) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        if (index >= workers) check_stop();  // The first tasks may wait for each other.
        task(index, worker);
      } catch (...) {
        // Indices are handed out in order, so every lower one is already running and will finish.
        next = count;
        const std::scoped_lock lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };

  {
    std::vector<std::jthread> others;
    for (unsigned worker = 1; worker < workers; ++worker) {
      others.emplace_back([&work, worker, token = stop_token_here()] {
        stop_token_here() = token;
        work(worker);
      });
    }
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace equirun
