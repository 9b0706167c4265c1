#pragma once

#include <cstdint>
#include <equirun/message.hpp>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace equirun {

struct Progress {
  std::string_view unit;  ///< Of what is counted, in the singular, such as "sweep".
  std::uint64_t done = 0;
  std::uint64_t total = 0;  ///< 0 if it is unknown.
  bool estimated = false;   ///< Whether the total is only an estimate.
};

/// The part of a Context that needs no device, which is all that readers and writers take.
/// Nothing in it changes a result.
struct HostContext {
  unsigned threads = 0;  ///< 0 uses every core.
  /// In bytes; 0 stands for all that the machine has. What does not fit waits on disk.
  std::uint64_t host_memory = 0;
  std::string scratch;  ///< The folder for temporary files. By default it is $TMPDIR, or else /var/tmp.

  /// Both are called by one thread at a time. If `progress` throws, the call ends as it does for `stop`.
  std::function<void(const Progress&)> progress;
  Warn warn;
  /// On a request, the call saves any checkpoint when its current step ends, and throws Stopped.
  std::stop_token stop;
};

}  // namespace equirun
#pragma GCC visibility pop
