#include <cstdlib>
#include <equirun/context.hpp>

#include "lib/base/option_builder.hpp"

namespace equirun {

Context::Context(Device& device, HostContext host) : HostContext(std::move(host)), device_(&device) {
  if (threads == 0) threads = device.options().threads;
}

Context::Context(Team* team, HostContext host) : HostContext(std::move(host)), team_(team) {
  if (team == nullptr) return;
  device_ = team->only_device();
  if (threads == 0) threads = team->devices().front().options().threads;
}

std::string ContextOptions::selector() const {
  if (!device.empty()) return device;
  const char* const from_environment = std::getenv("EQUIRUN_DEVICE");
  return from_environment != nullptr && *from_environment != '\0' ? from_environment : "auto";
}

DeviceOptions ContextOptions::device_options() const {
  DeviceOptions options = opening;
  options.threads = host.threads;
  options.profile |= !trace.empty();
  return options;
}

std::unique_ptr<Team> ContextOptions::open(const Ranks& ranks) const {
  if (selector() != "reference") return std::make_unique<Team>(selector(), device_options(), ranks, split);
  require(ranks.count() == 1, "the reference runs in one process; leave out mpirun, or name a device");
  return nullptr;
}

OptionList options_of(ContextOptions& options) {
  OptionBuilder add("Output");
  add.toggle("profile", options.opening.profile, "Show the device's time by kernel");
  add.text("trace", "F.json", options.trace, "Write the device's timeline, for Perfetto");
  add.group = "Device";
  add.text("device", "DEVICE", options.device,
           "auto, cpu, gpu, opencl:N, cuda:N, part of a name, a list of those, or all "
           "(default: $EQUIRUN_DEVICE, or auto; 'reference' is plain C++)");
  add.choice("shape", options.opening.shape, {"cpu", "gpu"},
             "Force the kernels' shape (default: the device's own)");
  add.choice("math", options.opening.math, {"exact", "fast"},
             "fast gives up the same bits for native functions");
  add.number("threads", options.host.threads,
             "CPU threads, for the host and for a CPU device (default: every core)", {0, 4096});
  add.size("device_memory", options.opening.memory_limit,
           "The most device memory to use, such as 512M (default: 90% of it)");
  add.choice("split", options.split, {"auto", "even"},
             "Among several devices or MPI ranks: by measured speed, or equally");
  add.size("host_memory", options.host.host_memory,
           "What exceeds this waits on disk (default: the machine's memory)");
  add.text("scratch", "FOLDER", options.host.scratch, "Where it waits (default: $TMPDIR, or /var/tmp)");
  return add.list;
}

}  // namespace equirun
