// Results for people, and for other programs.
#pragma once

#include <equirun/context.hpp>
#include <equirun/message.hpp>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// What the command prints of a result, without and with `json`.
struct Summary {
  Message text;
  std::string json;  ///< One object.
};

/// A page that needs no other file, and no network. The same result gives the same bytes.
struct Report {
  std::string html;

  /// A failure leaves an older file whole.
  void save(const std::string& path) const;
};

/// What one device did.
struct DeviceReport {
  TeamMember member;
  DeviceUsage usage;
  std::vector<ProfileEntry> profile;
  std::string label;  ///< Its id, and with several ranks whose it is.
};

/// Takes the profiles of every rank's devices, so each rank calls it. Null, for the reference, gives none.
std::vector<DeviceReport> report_devices(Team* team);

/// The devices and their shares of the work. No devices stand for the reference.
Summary describe(std::span<const DeviceReport> devices);
/// Calls, time and work by kernel, the costliest first.
Summary describe_profile(std::span<const DeviceReport> devices);
/// Writes Chrome's trace format. Each device has its own clock, which starts at its first step.
void write_trace(std::span<const DeviceReport> devices, const std::string& path);

}  // namespace equirun
#pragma GCC visibility pop
