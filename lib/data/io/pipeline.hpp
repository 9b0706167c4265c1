#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>

#include "lib/base/parallel.hpp"
#include "lib/base/stop.hpp"

namespace equirun::io {

/// Takes an input through its stages, a batch at a time. Each thread owns one Worker, which holds its
/// batch.
///   read(worker)   fetches the next batch or returns false; one thread at a time
///   parse(worker)  all threads at once
///   merge(worker)  one thread at a time, in the order of reading
///   finish(worker) all threads at once; optional
/// A failure waits for its batch's turn to merge, so the one thrown is the one that a single thread would
/// meet.
template <class Worker, class Read, class Parse, class Merge, class Finish = std::identity>
void run_pipeline(unsigned threads, Read read, Parse parse, Merge merge, Finish finish = {}) {
  // More workers than this only queue for the serial stages, each with its own buffers.
  constexpr unsigned max_workers = 32;
  const unsigned workers = std::min(thread_count(threads), max_workers);

  std::mutex reading;
  std::uint64_t tickets = 0;
  std::atomic<bool> stopped{false};

  std::mutex merging;
  std::condition_variable merged;
  std::uint64_t turn = 0;
  std::exception_ptr first_failure;

  parallel_for(workers, workers, [&](std::size_t /*index*/, unsigned /*thread*/) {
    Worker worker{};
    while (true) {
      std::exception_ptr failure;
      const auto attempt = [&](auto&& stage) {
        try {
          if (!failure) stage();
        } catch (...) {
          failure = std::current_exception();
          stopped = true;
        }
      };

      std::unique_lock lock(reading);
      if (stopped) return;
      bool ended = false;
      attempt([&] {
        check_stop();
        ended = !read(worker);
      });
      if (ended) {
        stopped = true;
        return;
      }
      const std::uint64_t ticket = tickets++;
      lock.unlock();

      attempt([&] { parse(worker); });

      lock = std::unique_lock(merging);
      merged.wait(lock, [&] { return turn == ticket; });
      if (!first_failure) {
        attempt([&] { merge(worker); });
        first_failure = failure;
      }
      ++turn;
      merged.notify_all();
      if (first_failure) return;
      lock.unlock();

      attempt([&] { static_cast<void>(finish(worker)); });
      if (failure) {
        lock.lock();
        if (!first_failure) first_failure = failure;
      }
    }
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace equirun::io
