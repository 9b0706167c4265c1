#include "runtime/opencl/ledger.hpp"

namespace equirun::opencl {

void Ledger::add(const cl::Event& event, const std::string& command) {
  const std::scoped_lock lock(mutex_);
  // Here the host is ahead of the device, and has time to spare.
  if (open_.size() >= 4) settle(false);
  open_.emplace_back(event, command);
}

void Ledger::check() {
  const std::scoped_lock lock(mutex_);
  settle(true);
  if (!failure_.empty()) throw DeviceError(failure_);
}

void Ledger::settle(bool all) {
  for (auto entry = open_.begin(); entry != open_.end();) {
    cl_int status = CL_COMPLETE;
    const cl_int asked =
        clGetEventInfo(entry->first(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    if (asked != CL_SUCCESS) status = asked;
    if (status < 0 && failure_.empty()) failure_ = describe(cl::Error(status, entry->second.c_str()));
    if (status <= CL_COMPLETE) {
      entry = open_.erase(entry);
    } else if (all) {
      ++entry;  // Those of other queues may be done.
    } else {
      return;
    }
  }
}

}  // namespace equirun::opencl
