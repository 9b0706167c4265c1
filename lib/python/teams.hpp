// Open devices, kept between calls: opening one and loading its kernels takes longer than many a fit.
#pragma once

#include <equirun/team.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace equirun::python {

/// As the command's --device and --threads.
struct Where {
  std::string device;
  unsigned threads = 0;

  auto operator<=>(const Where&) const = default;
};

/// Throws DeviceError, with the cure, in a forked process whose parent had used a device.
void require_usable_drivers();

Inventory list_devices_in_turn();

struct OpenTeam {
  explicit OpenTeam(const Where& where);

  std::mutex mutex;  ///< Each device may warn from a thread of its own.
  std::vector<std::string> warnings;
  Team team;
};

/// The sole use of a team, which is opened if no such one is idle. So each thread at work has its own.
class Lease {
 public:
  /// At its end, `warnings` gets those that no one has taken.
  explicit Lease(Where where, std::vector<std::string>* warnings = nullptr);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Null for the reference.
  [[nodiscard]] Team* team() const { return team_ ? &team_->team : nullptr; }
  /// Appends what the devices have warned of since the last call.
  void move_warnings(std::vector<std::string>& into) const;
  /// Closes the team and does not keep it, as after a failure.
  void discard() { team_.reset(); }

 private:
  Where where_;
  std::vector<std::string>* warnings_;
  std::unique_ptr<OpenTeam> team_;
};

}  // namespace equirun::python
