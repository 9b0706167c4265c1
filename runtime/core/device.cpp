// An open device, its transfers and its profile.
#include <algorithm>
#include <cstdlib>
#include <limits>

#include "runtime/core/device_state.hpp"
#include "runtime/core/tuning_file.hpp"

namespace equirun {

using backend::Queue;
using detail::attempt;

namespace detail {

backend::Range DeviceState::range(const Region& region, std::string_view step) const {
  if (region.size_bytes == 0) return {};
  if (region.allocation->device.get() != this) {
    throw InputError(fmt::format("{} on {}: the buffer belongs to another Device", step, info.id));
  }
  return {region.allocation->memory.get(), region.offset_bytes, region.size_bytes};
}

void DeviceState::await(Queue queue, const Event& event, std::string_view step) {
  if (!event.marker_) return;
  if (event.device_.get() != this) {
    throw InputError(fmt::format("{} on {}: the event belongs to another Device", step, info.id));
  }
  attempt(info, step, [&] { context->await(queue, *event.marker_); });
}

std::unique_ptr<backend::Pinned> DeviceState::try_to_pin(std::size_t size_bytes) const {
  try {
    return info.type == DeviceType::cpu ? nullptr : context->pin(size_bytes);
  } catch (const DeviceError&) {
    return nullptr;
  }
}

void DeviceState::drain() const noexcept {
  try {
    if (!is_forked()) context->finish();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the failed work's event reports it.
  }
}

Event DeviceState::mark(Queue queue, std::string_view step) {
  return {shared_from_this(), attempt(info, step, [&] { return context->mark(queue); })};
}

}  // namespace detail

namespace {

void require_same_size(std::string_view step, const detail::Region& region, std::size_t host_bytes) {
  if (region.size_bytes != host_bytes) {
    throw InputError(
        fmt::format("{}: {} bytes on the host, {} on the device", step, host_bytes, region.size_bytes));
  }
}

/// What a HostBuffer owns.
class HostMemory : public backend::Handle {
 public:
  HostMemory(std::shared_ptr<detail::DeviceState> device, std::size_t size_bytes)
      : device_(std::move(device)), pinned_(device_->try_to_pin(size_bytes)) {
    if (!pinned_ && posix_memalign(&ordinary_, 64, size_bytes) != 0) {
      throw SystemError(
          fmt::format("pin {} bytes for {}: the host is out of memory", size_bytes, device_->info.id));
    }
  }

  ~HostMemory() override {
    device_->drain();  // A transfer may still use the memory.
    std::free(ordinary_);
  }

  [[nodiscard]] std::byte* data() const {
    return pinned_ ? pinned_->data() : static_cast<std::byte*>(ordinary_);
  }

 private:
  std::shared_ptr<detail::DeviceState> device_;
  std::unique_ptr<backend::Pinned> pinned_;
  void* ordinary_ = nullptr;
};

}  // namespace

void Event::wait() const {
  if (marker_) attempt(device_->info, "wait for queued work", [&] { marker_->wait(); });
}

void Event::counts_as(Work work) const {
  if (marker_) marker_->work = {work.bytes != 0 ? work.bytes : marker_->work.bytes, work.flops};
}

// The public constructors run kernels, to probe the device, so they are in lib/compute/opening.
Device::Device(DeviceInfo info, std::unique_ptr<backend::Context> context, const DeviceOptions& options)
    : state_(std::make_shared<detail::DeviceState>()) {
  if (options.shape == Shape::cpu && !info.has_cpu_shape) {
    throw InputError(fmt::format("{} ({}) runs the gpu shape only", info.id, info.name));
  }
  state_->info = std::move(info);
  state_->options = options;
  state_->context = std::move(context);
  state_->tuning = options.tuning ? *options.tuning : detail::TuningFile(*this).load(options.warn);
}

const DeviceInfo& Device::info() const {
  return state_->info;
}

const DeviceOptions& Device::options() const {
  return state_->options;
}

Shape Device::shape() const {
  return options().shape.value_or(info().own_shape());
}

const TunedSettings& Device::tuning() const {
  return state_->tuning;
}

DeviceUsage Device::usage() const {
  DeviceUsage usage = state_->usage;
  usage.memory_bytes = state_->memory_bytes;
  return usage;
}

void Device::write_bytes(const detail::Region& to, const void* from, std::size_t size_bytes) {
  require_same_size("write", to, size_bytes);
  if (size_bytes == 0) return;
  const backend::Range range = state_->range(to, "write");
  if (state_->staging.write(*state_, Queue::main, range, from)) return;
  state_->transfer("write", size_bytes, [&] { return state_->context->write(range, from); });
}

void Device::read_bytes(const detail::Region& from, void* to, std::size_t size_bytes) {
  require_same_size("read", from, size_bytes);
  if (size_bytes == 0) return;
  state_->transfer("read", size_bytes,
                   [&] { return state_->context->read(state_->range(from, "read"), to); });
}

HostBuffer Device::pin(std::size_t size_bytes) {
  if (size_bytes == 0) return {};
  const auto memory = std::make_shared<HostMemory>(state_, size_bytes);
  return {{memory, memory->data()}, size_bytes};
}

Event Device::send_bytes(const detail::Region& to, const void* from, std::size_t size_bytes,
                         const Event& after) {
  constexpr std::string_view step = "send";
  require_same_size(step, to, size_bytes);
  const backend::Range range = state_->range(to, step);
  state_->await(Queue::send, after, step);
  if (size_bytes == 0) return state_->mark(Queue::send, step);
  return state_->transfer(step, size_bytes, [&] { return state_->context->send(Queue::send, range, from); });
}

Event Device::send_copy_bytes(const detail::Region& to, const void* from, std::size_t size_bytes,
                              const Event& after) {
  constexpr std::string_view step = "send";
  require_same_size(step, to, size_bytes);
  state_->await(Queue::send, after, step);
  if (state_->staging.write(*state_, Queue::send, state_->range(to, step), from))
    return state_->mark(Queue::send, step);
  Event sent = send_bytes(to, from, size_bytes, {});
  sent.wait();
  return sent;
}

Event Device::fetch_bytes(const detail::Region& from, void* to, std::size_t size_bytes, const Event& after) {
  constexpr std::string_view step = "fetch";
  require_same_size(step, from, size_bytes);
  const backend::Range range = state_->range(from, step);
  state_->await(Queue::fetch, after, step);
  if (size_bytes == 0) return state_->mark(Queue::fetch, step);
  return state_->transfer(step, size_bytes, [&] { return state_->context->fetch(range, to); });
}

void Device::await(const Event& event) {
  state_->await(Queue::main, event, "await");
}

Event Device::mark() {
  return state_->mark(Queue::main, "mark");
}

Event Device::zero_bytes(const detail::Region& region) {
  // Drivers run a fill as a kernel, so it too must end before a display watchdog fires.
  const std::size_t most =
      std::clamp<std::size_t>(info().compute_units * info().launch_work / 64, 1 << 20, 1 << 30);
  const backend::Range whole = state_->range(region, "zero");
  Event last;
  for (std::size_t done = 0; done < whole.size_bytes; done += most) {
    const backend::Range part{whole.memory, whole.offset_bytes + done,
                              std::min(most, whole.size_bytes - done)};
    last = state_->enqueue("zero", part.size_bytes, [&] { return state_->context->zero(part); });
  }
  return last;
}

void* Device::native_queue() const {
  return state_->context->native_queue();
}

void* Device::native_memory(const detail::Region& region) const {
  const backend::Memory* memory = state_->range(region, "native_memory").memory;
  return memory != nullptr ? memory->native() : nullptr;
}

Event Device::vendor_gemm(const detail::VendorGemm& gemm) {
  constexpr std::string_view step = "vendor_gemm";
  const std::array ranges{state_->range(gemm.a.values, step), state_->range(gemm.b.values, step),
                          state_->range(gemm.c.values, step)};
  return state_->enqueue(step, 0, [&] { return state_->context->gemm(gemm, ranges); });
}

void Device::finish() {
  attempt(info(), "finish", [&] { state_->context->finish(); });
}

std::vector<ProfileEntry> Device::take_profile() {
  finish();
  std::vector<ProfileEntry> entries;
  std::uint64_t origin_ns = std::numeric_limits<std::uint64_t>::max();
  for (const auto& work : std::exchange(state_->profile, {})) {
    const backend::Interval interval = attempt(info(), "profile", [&] { return work.second->interval(); });
    origin_ns = std::min(origin_ns, interval.start_ns);
    ProfileEntry& entry = entries.emplace_back(work.first);
    entry.start_ns = interval.start_ns;
    entry.duration_ns = std::max(interval.end_ns, interval.start_ns) - interval.start_ns;
    entry.work = work.second->work;
  }
  for (ProfileEntry& entry : entries) entry.start_ns -= origin_ns;
  return entries;
}

}  // namespace equirun
