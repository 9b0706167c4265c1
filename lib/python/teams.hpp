// Open devices, kept between calls: opening one and loading its kernels takes longer than many a fit.
#pragma once

#include <equirun/team.hpp>
#include <memory>
#include <string>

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

/// The sole use of a team, which is opened if no such one is idle. So each thread at work has its own.
class Lease {
 public:
  explicit Lease(Where where);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Null for the reference.
  [[nodiscard]] Team* team() const { return team_.get(); }
  /// Closes the team and does not keep it, as after a failure.
  void discard() { team_.reset(); }

 private:
  Where where_;
  std::unique_ptr<Team> team_;
};

}  // namespace equirun::python
