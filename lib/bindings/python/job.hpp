// One call from Python. Its work runs on a thread of its own, which never takes the GIL; the caller's thread waits
// without it, and listens for signals.
#pragma once

#include <equirun/report.hpp>
#include <mutex>
#include <optional>

#include "lib/base/text.hpp"
#include "lib/bindings/python/teams.hpp"

namespace equirun::python {

/// For atexit: stops the work of daemon threads, which would otherwise run on while the drivers are torn down.
void stop_all_work();

class Job {
 public:
  Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Call it with the GIL. `work` must touch no Python object. On a signal, it is stopped and waited for.
  template <class Work>
  auto run(const Work& work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      run_without_gil(work);
    } else {
      std::optional<decltype(work())> result;
      run_without_gil([&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  /// The same, for `work` that takes a Context and returns a value.
  template <class Work>
  auto run_on_devices(const Work& work) {
    return run([&] {
      Lease lease(where);
      return with(lease, [&] { return work(Context(lease.team(), where.host)); });
    });
  }

  /// Within run(): does `work`, which uses the lease's team, and then takes its warnings and any profile.
  template <class Work>
  auto with(Lease& lease, const Work& work) {
    try {
      auto result = work();
      record(lease);
      return result;
    } catch (const DeviceError&) {
      lease.mark_failed();
      throw;
    }
  }

  ContextOptions where;               ///< Its `host` is for readers and writers.
  std::vector<std::string> warnings;  ///< Marked, as in Message.
  std::string profile;
  /// Gets each new line of the progress bar, on the caller's thread. It may be null.
  std::function<void(std::string)> draw;

 private:
  void run_without_gil(const std::function<void()>& work);
  void record(Lease& lease);

  std::stop_source stop_;
  std::mutex mutex_;  ///< For what the work's threads report.
  ProgressBar bar_;
  std::optional<std::string> bar_line_;
};

}  // namespace equirun::python
