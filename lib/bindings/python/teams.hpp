// Open devices, kept between calls: opening one and loading its kernels takes longer than many a fit.
#pragma once

#include <equirun/context.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace equirun::python {

/// Throws DeviceError, with the cure, in a forked process whose parent had used a device.
void require_usable_drivers();

/// As JSON.
std::string describe_devices_in_turn();

struct OpenTeam {
  explicit OpenTeam(ContextOptions where);

  std::mutex mutex;  ///< Each device may warn from a thread of its own.
  std::vector<std::string> warnings;
  std::unique_ptr<Team> team;
};

/// The sole use of a team, which is opened if no such one is idle. So each thread at work has its own.
class Lease {
 public:
  explicit Lease(const ContextOptions& where);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Null for the reference.
  [[nodiscard]] Team* team() const { return open_ ? open_->team.get() : nullptr; }
  /// What the devices have warned of since the last call.
  std::vector<std::string> take_warnings() const;
  /// The team will be closed, and not lent again.
  void mark_failed() { failed_ = true; }

 private:
  std::string key_;  ///< The options that the team was opened with.
  std::unique_ptr<OpenTeam> open_;
  bool failed_ = false;
};

}  // namespace equirun::python
