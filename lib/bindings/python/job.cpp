#include "lib/bindings/python/job.hpp"

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <future>
#include <list>
#include <thread>

#include "lib/base/stop.hpp"

namespace equirun::python {

namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

/// A call in progress. The GIL guards the list of them, and unlike a mutex it is free again after a fork.
class Call {
 public:
  explicit Call(const std::stop_source& stop) : entry_(all().insert(all().end(), {stop})) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { all().erase(entry_); }

  /// Returns whether there are any.
  static bool stop_all() {
    bool any = false;
    for (Entry& entry : all()) {
      if (entry.process != getpid()) continue;
      entry.stop.request_stop();
      any = true;
    }
    return any;
  }

 private:
  /// Not on the caller's stack, since a forked child gives other threads' stacks to its new ones.
  struct Entry {
    std::stop_source stop;
    pid_t process = getpid();
  };

  static std::list<Entry>& all() {
    static std::list<Entry> entries;
    return entries;
  }

  std::list<Entry>::iterator entry_;
};

/// A terminal sends Ctrl-C to the linker that PoCL runs too, and PoCL aborts if that dies. The mask passes on to a
/// driver's threads, and from them to the linker.
void block_interrupts() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
}

std::optional<std::thread::id> exiting_thread;

/// SystemExit ends a thread in silence.
void leave_if_exiting() {
  if (!exiting_thread || *exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

}  // namespace

Job::Job() {
  where.host.stop = stop_.get_token();
  where.host.warn = [this](const Message& line) {
    const std::scoped_lock lock(mutex_);
    warnings.push_back(line.marked());
  };
  where.host.progress = [this](const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    if (auto line = bar_.line(progress)) bar_line_ = std::move(line);
  };
}

void Job::record(Lease& lease) {
  for (const std::string& line : lease.take_warnings()) where.host.warn(line);
  if (!where.device_options().profile) return;
  const std::vector<DeviceReport> devices = report_devices(lease.team());
  if (where.opening.profile) profile += describe_profile(devices).text.marked();
  if (!where.trace.empty()) write_trace(devices, where.trace);
}

void Job::run_without_gil(const std::function<void()>& work) {
  leave_if_exiting();
  const Call call(stop_);
  std::future<void> done = std::async(std::launch::async, [&] {
    std::fesetenv(FE_DFL_ENV);  // Some extension modules turn denormals off for the whole process.
    block_interrupts();
    const StopScope stoppable(where.host);
    work();
  });
  const auto is_done = [&] {
    const nb::gil_scoped_release released;
    return done.wait_for(20ms) == std::future_status::ready;
  };
  try {
    while (!is_done()) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      std::unique_lock lock(mutex_);
      const std::optional<std::string> line = std::exchange(bar_line_, {});
      lock.unlock();
      if (line && draw) draw(*line);
    }
  } catch (const nb::python_error&) {
    stop_.request_stop();
    while (!is_done()) continue;
    throw;
  }
  leave_if_exiting();
  done.get();
}

void stop_all_work() {
  exiting_thread = std::this_thread::get_id();
  while (Call::stop_all()) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace equirun::python
