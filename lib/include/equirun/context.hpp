#pragma once

#include <equirun/host_context.hpp>
#include <equirun/options.hpp>
#include <equirun/team.hpp>
#include <memory>
#include <string>

#pragma GCC visibility push(default)
namespace equirun {

/// Where and how work runs. A device or a team converts to one, and must outlive it and its copies.
class Context : public HostContext {
 public:
  /// Unless `host` says how many threads, it gets those of the device.
  Context(Device& device, HostContext host = {});
  Context(Team& team, HostContext host = {}) : Context(&team, std::move(host)) {}
  /// Null stands for the reference.
  Context(Team* team, HostContext host);
  /// Runs each method's textbook formulas, in sequential double precision.
  static Context reference(HostContext host = {}) { return {nullptr, std::move(host)}; }

  /// Null unless there is exactly one device.
  [[nodiscard]] Device* device() const { return device_; }
  /// Null unless it was made from a team.
  [[nodiscard]] Team* team() const { return team_; }
  [[nodiscard]] Ranks ranks() const { return team_ != nullptr ? team_->ranks() : Ranks(); }

 private:
  Device* device_ = nullptr;
  Team* team_ = nullptr;
};

/// A context as the command's and Python's users describe it.
struct ContextOptions {
  std::string
      device;  ///< What find_devices takes, or "reference". By default $EQUIRUN_DEVICE, or else "auto".
  DeviceOptions opening;  ///< Its threads are those of `host`.
  TeamSplit split = TeamSplit::automatic;
  std::string trace;  ///< A file for write_trace.
  HostContext host;

  /// `device`, with its default filled in.
  [[nodiscard]] std::string selector() const;
  /// `opening`, with the threads, and with the profile that a trace needs.
  [[nodiscard]] DeviceOptions device_options() const;
  /// Gives null for the reference.
  [[nodiscard]] std::unique_ptr<Team> open(const Ranks& ranks = {}) const;
};

OptionList options_of(ContextOptions& options);

}  // namespace equirun
#pragma GCC visibility pop
