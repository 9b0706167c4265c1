#include "lib/python/teams.hpp"

#include <map>
#include <mutex>

#include "runtime/core/fork.hpp"

namespace equirun::python {

namespace {

struct IdleTeams {
  std::mutex starting;  ///< Not every driver can be started by two threads at once.
  std::mutex lending;
  std::multimap<Where, std::unique_ptr<OpenTeam>> teams;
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

Inventory list_devices_in_turn() {
  require_usable_drivers();
  const std::scoped_lock lock(idle().starting);
  return list_devices();
}

OpenTeam::OpenTeam(const Where& where)
    : team(where.device, {.threads = where.threads, .warn = [this](const std::string& line) {
                            const std::scoped_lock lock(mutex);
                            warnings.push_back(line);
                          }}) {}

Lease::Lease(Where where, std::vector<std::string>* warnings)
    : where_(std::move(where)), warnings_(warnings) {
  if (where_.device == "reference") return;
  require_usable_drivers();
  {
    const std::scoped_lock lock(idle().lending);
    if (auto kept = idle().teams.extract(where_)) team_ = std::move(kept.mapped());
  }
  if (team_) return;
  const std::scoped_lock lock(idle().starting);
  team_ = std::make_unique<OpenTeam>(where_);
}

void Lease::move_warnings(std::vector<std::string>& into) const {
  if (!team_) return;
  for (std::string& line : std::exchange(team_->warnings, {})) into.push_back(std::move(line));
}

Lease::~Lease() {
  if (!team_) return;
  if (warnings_ != nullptr) move_warnings(*warnings_);
  try {
    for (Device& device : team_->team.devices()) device.finish();  // No kernel may be left running at exit.
  } catch (const DeviceError&) {
    return;
  }
  const std::scoped_lock lock(idle().lending);
  idle().teams.emplace(where_, std::move(team_));
}

}  // namespace equirun::python
