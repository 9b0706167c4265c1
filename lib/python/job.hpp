// One call from Python. Its work runs on a thread of its own, which never takes the GIL; the caller's thread waits
// without it, and listens for Ctrl-C.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "lib/python/teams.hpp"

namespace equirun::python {

/// Call it with the GIL. `work` must touch no Python object. On a signal, it is stopped and waited for.
void run_without_gil(const std::function<void()>& work);

/// For atexit: stops the work of daemon threads, which would otherwise run on while the drivers are torn down.
void stop_all_work();

struct Job {
  Where where;
  std::vector<std::string> warnings;

  [[nodiscard]] std::function<void(const std::string&)> warn() {
    return [this](const std::string& line) { warnings.push_back(line); };
  }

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

  /// `work` takes a Team*, which is null for the reference.
  template <class Work>
  auto run_on_team(const Work& work) {
    return run([&] {
      Lease lease(where, &warnings);
      try {
        return work(lease.team());
      } catch (const DeviceError&) {
        lease.discard();
        throw;
      }
    });
  }
};

}  // namespace equirun::python
