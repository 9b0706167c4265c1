#include "lib/bindings/python/teams.hpp"

#include <equirun/study.hpp>
#include <map>
#include <mutex>

#include <fmt/format.h>
#include "runtime/core/fork.hpp"

namespace equirun::python {

namespace {

struct IdleTeams {
  std::mutex starting;  ///< Not every driver can be started by two threads at once.
  std::mutex lending;
  std::multimap<std::string, std::unique_ptr<OpenTeam>> teams;
};

IdleTeams& idle() {
  static auto* const all = new IdleTeams;  // Never freed, since at exit a driver may be gone first.
  return *all;
}

}  // namespace

void require_usable_drivers() {
  if (detail::is_forked()) {
    throw DeviceError(
        "this process was forked from one that had used equirun, and device drivers do not survive a fork. "
        "Start workers with multiprocessing.get_context('spawn') or 'forkserver', or with joblib");
  }
  detail::note_driver_use();  // Before any lock, which a child would find taken for ever.
}

std::string describe_devices_in_turn() {
  require_usable_drivers();
  const std::scoped_lock lock(idle().starting);
  return describe_devices().json;
}

OpenTeam::OpenTeam(ContextOptions where) {
  where.opening.warn = [this](const std::string& line) {
    const std::scoped_lock lock(mutex);
    warnings.push_back(line);
  };
  team = where.open();
}

Lease::Lease(const ContextOptions& where) {
  if (where.selector() == "reference") return;
  require_usable_drivers();
  const DeviceOptions options = where.device_options();
  key_ = fmt::format("{} {} {} {} {} {} {}", where.selector(), options.shape ? to_string(*options.shape) : "",
                     options.math == Math::fast, options.threads, options.memory_limit, options.profile,
                     where.split == TeamSplit::even);
  {
    const std::scoped_lock lock(idle().lending);
    if (auto kept = idle().teams.extract(key_)) open_ = std::move(kept.mapped());
  }
  if (open_) return;
  const std::scoped_lock lock(idle().starting);
  open_ = std::make_unique<OpenTeam>(where);
}

std::vector<std::string> Lease::take_warnings() const {
  return open_ ? std::exchange(open_->warnings, {}) : std::vector<std::string>();
}

Lease::~Lease() {
  if (!open_ || failed_) return;
  try {
    for (Device& device : team()->devices()) device.finish();  // No kernel may be left running at exit.
  } catch (const DeviceError&) {
    return;
  }
  const std::scoped_lock lock(idle().lending);
  idle().teams.emplace(key_, std::move(open_));
}

}  // namespace equirun::python
