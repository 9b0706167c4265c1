// An open OpenCL device: its queues, buffers, programs and events.
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "runtime/opencl/api.hpp"
#include "runtime/opencl/build_log.hpp"
#include "runtime/opencl/compiler_options.hpp"
#include "runtime/opencl/pocl_cache.hpp"

namespace equirun::opencl {

namespace {

using backend::Queue;
using backend::Range;
using MarkerPtr = std::shared_ptr<backend::Marker>;

struct Memory : backend::Memory {
  [[nodiscard]] void* native() const override { return buffer(); }

  cl::Buffer buffer;
};

cl::Buffer& buffer_of(const Range& range) {
  return static_cast<Memory*>(range.memory)->buffer;
}

std::string platform_of(const cl::Device& device) {
  return cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>();
}

bool is_pocl(const cl::Device& device) {
  return platform_of(device) == "Portable Computing Language";
}

/// PoCL 3.1 loads a kernel again for each wider grid, but releases whichever copy it used last. So it may abort
/// when several queues run the same program. Version 7.1 does not; we assume that all before 7 do.
bool confuses_equal_programs(const cl::Device& device) {
  return is_pocl(device) && std::strtol(device.getInfo<CL_DRIVER_VERSION>().c_str(), nullptr, 10) < 7;
}

/// Makes each context's programs differ, for such a driver. It is the lowest id that no open context has, so that
/// the same few recur from run to run and the kernel cache still hits.
class ContextId {
 public:
  ContextId() {
    const std::scoped_lock lock(taken().mutex);
    while (!taken().ids.insert(value_).second) ++value_;
  }
  ContextId(const ContextId&) = delete;
  ContextId& operator=(const ContextId&) = delete;
  ~ContextId() {
    const std::scoped_lock lock(taken().mutex);
    taken().ids.erase(value_);
  }

  [[nodiscard]] unsigned value() const { return value_; }

 private:
  struct Taken {
    std::mutex mutex;
    std::set<unsigned> ids;
  };

  static Taken& taken() {
    static auto* const all = new Taken;  // Never freed, since a device may outlive other statics.
    return *all;
  }

  unsigned value_ = 0;
};

constexpr std::size_t huge_page = 2 << 20;

// A CPU driver's own buffers have small pages, and gathering from a large table then misses the TLB.
cl::Buffer in_huge_pages(const cl::Context& context, std::size_t size_bytes) {
  const std::size_t rounded = (size_bytes + huge_page - 1) / huge_page * huge_page;
  std::unique_ptr<void, decltype(&std::free)> pages(std::aligned_alloc(huge_page, rounded), std::free);
  if (!pages) throw DeviceMemoryError("the host is out of memory");
  madvise(pages.get(), size_bytes, MADV_HUGEPAGE);
  cl::Buffer buffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size_bytes, pages.get());
  buffer.setDestructorCallback([](cl_mem /*buffer*/, void* memory) { std::free(memory); }, pages.get());
  static_cast<void>(pages.release());  // The callback owns them now.
  return buffer;
}

/// Keeps each command's event until it is seen to succeed. A command that fails while running may report that only
/// in its own event: clFinish and a later read can both succeed.
class PendingCommands {
 public:
  void add(const cl::Event& event, const std::string& command) {
    const std::scoped_lock lock(mutex_);
    // With several queued, the host is ahead of the device and has time to poll.
    if (commands_.size() >= 4) poll(false);
    commands_.emplace_back(event, command);
  }

  /// Throws DeviceError if a command has failed. It does so from then on, since the context is no longer sound.
  void check() {
    const std::scoped_lock lock(mutex_);
    poll(true);
    if (!failure_.empty()) throw DeviceError(failure_);
  }

 private:
  /// Drops the finished commands, and notes the first failure. Unless `all`, it stops at the first unfinished one.
  void poll(bool all) {
    for (auto entry = commands_.begin(); entry != commands_.end();) {
      cl_int status = CL_COMPLETE;
      const cl_int asked =
          clGetEventInfo(entry->first(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
      if (asked != CL_SUCCESS) status = asked;
      if (status < 0 && failure_.empty()) failure_ = describe(cl::Error(status, entry->second.c_str()));
      if (status <= CL_COMPLETE) {
        entry = commands_.erase(entry);
      } else if (all) {
        ++entry;  // Those of other queues may be done.
      } else {
        return;
      }
    }
  }

  std::mutex mutex_;  // Any thread may wait.
  std::deque<std::pair<cl::Event, std::string>> commands_;
  std::string failure_;
};

using PendingPtr = std::shared_ptr<PendingCommands>;

struct Marker : backend::Marker {
  void wait() override {
    const cl_int status = clWaitForEvents(1, &event());
    pending->check();  // Its error names the command, so it goes first.
    if (status != CL_SUCCESS) raise(cl::Error(status, "clWaitForEvents"));
  }

  backend::Interval interval() override {
    return checked([&] {
      return backend::Interval{event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_END>()};
    });
  }

  cl::Event event;
  PendingPtr pending;
};

template <class Call>
MarkerPtr tracked(const PendingPtr& pending, const std::string& command, const Call& enqueue) {
  auto marker = std::make_shared<Marker>();
  marker->pending = pending;
  checked([&] { enqueue(&marker->event); });
  pending->add(marker->event, command);
  return marker;
}

/// Drivers page-lock the mapped memory of a buffer made with CL_MEM_ALLOC_HOST_PTR.
class Pinned : public backend::Pinned {
 public:
  Pinned(const cl::Context& context, cl::CommandQueue queue, std::size_t size_bytes)
      : queue_(std::move(queue)),
        buffer_(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes),
        data_(queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size_bytes)) {}

  ~Pinned() override {
    clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
    clFinish(queue_());
  }

  [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(data_); }

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  void* data_;
};

class Function : public backend::Function {
 public:
  Function(cl::CommandQueue queue, PendingPtr pending, const cl::Program& program, const std::string& name)
      : queue_(std::move(queue)),
        pending_(std::move(pending)),
        name_(name),
        kernel_(program, name.c_str()),
        parameters_(kernel_.getInfo<CL_KERNEL_NUM_ARGS>()) {}

  [[nodiscard]] std::optional<std::size_t> parameter_count() const override { return parameters_; }

  [[nodiscard]] std::optional<std::uint64_t> local_memory_bytes() const override {
    return checked([&] {
      return kernel_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(queue_.getInfo<CL_QUEUE_DEVICE>());
    });
  }

  [[nodiscard]] std::size_t sub_group_size(const Extent& group_size) const override {
    return checked([&] { return sub_group_size_of(kernel_, queue_.getInfo<CL_QUEUE_DEVICE>(), group_size); });
  }

  MarkerPtr launch(const Grid& grid, std::span<const backend::Argument> arguments) override {
    // Using a buffer together with one of its sub-buffers is undefined, but two disjoint sub-buffers are fine.
    // So if one view of a buffer has an offset, all its views become sub-buffers.
    const auto is_sliced = [&](const backend::Memory* memory) {
      return std::ranges::any_of(arguments, [&](const backend::Argument& other) {
        return other.range.memory == memory && other.range.offset_bytes != 0;
      });
    };
    return tracked(pending_, name_, [&](cl::Event* event) {
      // Keeps the sub-buffers alive until the queue retains them. Equal views share one, since two may not overlap.
      std::map<std::tuple<backend::Memory*, std::size_t, std::size_t>, cl::Buffer> parts;
      for (cl_uint index = 0; index < arguments.size(); ++index) {
        const auto& [value, range] = arguments[index];
        if (value != nullptr) {
          kernel_.setArg(index, range.size_bytes, value);
        } else if (range.memory == nullptr) {
          kernel_.setArg(index, sizeof(cl_mem), nullptr);
        } else if (!is_sliced(range.memory)) {
          kernel_.setArg(index, buffer_of(range));
        } else {
          const cl_buffer_region region{range.offset_bytes, range.size_bytes};
          cl::Buffer& part = parts[{range.memory, range.offset_bytes, range.size_bytes}];
          if (part() == nullptr)
            part = buffer_of(range).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
          kernel_.setArg(index, part);
        }
      }
      const Extent& size = grid.group_size;
      const cl::NDRange items(grid.groups.x * size.x, grid.groups.y * size.y, grid.groups.z * size.z);
      try {
        queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, items, {size.x, size.y, size.z}, nullptr, event);
      } catch (const cl::Error& error) {
        if (error.err() == CL_INVALID_WORK_GROUP_SIZE) explain_group(error, size);
        if (error.err() == CL_INVALID_GLOBAL_WORK_SIZE && items[0] > UINT32_MAX) {  // ROCm's limit.
          throw DeviceError(fmt::format("{}: {} items along x, and the driver takes {}; divide the launch",
                                        describe(error), items[0], UINT32_MAX));
        }
        throw;
      }
      queue_.flush();
    });
  }

 private:
  /// A kernel's largest group may be smaller than the device's. NVIDIA reports too low a limit, so we ask only
  /// after a launch has failed.
  void explain_group(const cl::Error& error, const Extent& size) const {
    const cl::Device device = queue_.getInfo<CL_QUEUE_DEVICE>();
    const auto fixed = kernel_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    const std::size_t most = kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
    const bool mismatched = fixed[0] != 0 && fixed != std::array{size.x, size.y, size.z};
    const std::string takes =
        mismatched ? fmt::format("{}", fmt::join(fixed, " x "))
                   : fmt::format("up to {}; for equirun's own kernels, set EQUIRUN_FORCE=max-group-size={}",
                                 most, std::bit_floor(most));
    throw DeviceError(fmt::format("{}: groups of {} x {} x {} items, and the kernel takes {}",
                                  describe(error), size.x, size.y, size.z, takes));
  }

  cl::CommandQueue queue_;
  PendingPtr pending_;
  std::string name_;
  cl::Kernel kernel_;
  std::size_t parameters_;
};

class Module : public backend::Module {
 public:
  Module(cl::CommandQueue queue, PendingPtr pending, cl::Program program)
      : queue_(std::move(queue)), pending_(std::move(pending)), program_(std::move(program)) {}

  std::unique_ptr<backend::Function> function(const std::string& name) override {
    return checked([&] { return std::make_unique<Function>(queue_, pending_, program_, name); });
  }

  std::string binary() override {
    try {
      const auto binaries = program_.getInfo<CL_PROGRAM_BINARIES>();
      return binaries.empty() ? std::string() : std::string(binaries[0].begin(), binaries[0].end());
    } catch (const cl::Error&) {
      return {};
    }
  }

 private:
  cl::CommandQueue queue_;
  PendingPtr pending_;
  cl::Program program_;
};

class Context : public backend::Context {
 public:
  Context(const cl::Device& device, const DeviceOptions& options)
      : device_(device),
        context_(device),
        queue_(context_, device, options.profile ? CL_QUEUE_PROFILING_ENABLE : 0),
        is_cpu_((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0),
        is_rusticl_(platform_of(device).starts_with("rusticl")),
        version_(device.getInfo<CL_DEVICE_VERSION>()) {
    const bool divides =
        (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    flags_ = compiler_options(options.math, divides);
    if (confuses_equal_programs(device))
      flags_ += fmt::format(" -DEQUIRUN_CONTEXT={}", id_.emplace().value());
  }

  // PoCL's workers may still be compiling for a queued kernel when the process exits under them.
  ~Context() override {
    drain(queue_);
    for (const cl::CommandQueue& side : sides_) drain(side);
  }

  std::unique_ptr<backend::Memory> allocate(std::size_t size_bytes) override {
    auto memory = std::make_unique<Memory>();
    memory->buffer = checked([&] {
      return is_cpu_ && size_bytes >= 2 * huge_page ? in_huge_pages(context_, size_bytes)
                                                    : cl::Buffer(context_, CL_MEM_READ_WRITE, size_bytes);
    });
    if (!is_cpu_) checked([&] { commit(memory->buffer); });
    return memory;
  }

  MarkerPtr write(const Range& to, const void* from) override {
    constexpr std::size_t cheaper_to_copy = 256 << 10, most_copies = 64;
    checked([&] {
      while (!copies_.empty() && copies_.front().is_done()) copies_.pop_front();
    });
    if (to.size_bytes <= cheaper_to_copy && copies_.size() < most_copies) {
      // A blocking write would wait for the whole queue, and then for the host's thread to wake.
      const auto* bytes = static_cast<const std::byte*>(from);
      Copy& copy = copies_.emplace_back(Copy{{bytes, bytes + to.size_bytes}});
      return copy.sent = send(Queue::main, to, copy.bytes.data());
    }
    return tracked(pending_, "a write", [&](cl::Event* event) {
      queue_.enqueueWriteBuffer(buffer_of(to), CL_TRUE, to.offset_bytes, to.size_bytes, from, nullptr, event);
    });
  }

  MarkerPtr read(const Range& from, void* to) override {
    MarkerPtr done = tracked(pending_, "a read", [&](cl::Event* event) {
      queue_.enqueueReadBuffer(buffer_of(from), CL_TRUE, from.offset_bytes, from.size_bytes, to, nullptr,
                               event);
    });
    pending_->check();
    return done;
  }

  MarkerPtr zero(const Range& range) override {
    return tracked(pending_, "a fill", [&](cl::Event* event) {
      // NVIDIA's fill counts in 32 bits: from 2 GiB on it crashes, or clears another place.
      const std::size_t origin = range.offset_bytes >> 29 << 29;
      const cl_buffer_region part{origin, range.offset_bytes - origin + range.size_bytes};
      queue_.enqueueFillBuffer(origin == 0
                                   ? buffer_of(range)
                                   : buffer_of(range).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &part),
                               cl_uchar{0}, range.offset_bytes - origin, range.size_bytes, nullptr, event);
    });
  }

  MarkerPtr send(Queue which, const Range& to, const void* from) override {
    return flushed(which, "a write", [&](const cl::CommandQueue& queue, cl::Event* event) {
      queue.enqueueWriteBuffer(buffer_of(to), CL_FALSE, to.offset_bytes, to.size_bytes, from, nullptr, event);
    });
  }

  MarkerPtr fetch(const Range& from, void* to) override {
    return flushed(Queue::fetch, "a read", [&](const cl::CommandQueue& queue, cl::Event* event) {
      queue.enqueueReadBuffer(buffer_of(from), CL_FALSE, from.offset_bytes, from.size_bytes, to, nullptr,
                              event);
    });
  }

  void await(Queue which, const backend::Marker& marker) override {
    checked([&] {
      // An event may be awaited on another queue only once its own was flushed. The side queues always are.
      if (which != Queue::main) queue_.flush();
      const std::vector<cl::Event> events{static_cast<const Marker&>(marker).event};
      queue_for(which).enqueueBarrierWithWaitList(&events);
    });
  }

  MarkerPtr mark(Queue which) override {
    return flushed(which, "a marker", [](cl::CommandQueue& queue, cl::Event* event) {
      queue.enqueueMarkerWithWaitList(nullptr, event);
    });
  }

  std::unique_ptr<backend::Pinned> pin(std::size_t size_bytes) override {
    return checked([&] { return std::make_unique<Pinned>(context_, queue_, size_bytes); });
  }

  void finish() override {
    const auto [send, fetch] = sides_so_far();
    const std::array statuses{drain(queue_), drain(send), drain(fetch)};
    pending_->check();
    for (const cl_int status : statuses) {
      if (status != CL_SUCCESS) raise(cl::Error(status, "clFinish"));
    }
  }

  [[nodiscard]] void* native_queue() const override { return queue_(); }

  [[nodiscard]] std::string compiler_identity() const override { return version_ + ' ' + flags_; }

  std::unique_ptr<backend::Module> compile(const std::string& source) override {
    return checked([&] {
      if (!is_pocl(device_)) return build(cl::Program(context_, source), flags_, source);
      PoclSourceBuild guard(device_.getInfo<CL_DEVICE_NAME>() + compiler_identity() + source);
      auto module = build(cl::Program(context_, source), flags_ + guard.option(), source);
      guard.record();
      return module;
    });
  }

  std::unique_ptr<backend::Module> load(const std::string& binary) override {
    const cl::Program::Binaries binaries(1, {binary.begin(), binary.end()});
    return checked([&] {
      if (is_pocl(device_)) repair_pocl_folder(binary);
      return build(cl::Program(context_, {device_}, binaries), flags_, {});
    });
  }

 private:
  /// The bytes of a write that may still be queued.
  struct Copy {
    [[nodiscard]] bool is_done() const {
      return !sent || static_cast<const Marker&>(*sent).event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <=
                          CL_COMPLETE;
    }

    std::vector<std::byte> bytes;
    MarkerPtr sent;
  };

  /// Touches a buffer, since a GPU's driver allocates only at first use, too late to retry with smaller buffers.
  /// A separate queue keeps this independent of other work. clEnqueueMigrateMemObjects crashes NVIDIA's driver.
  void commit(const cl::Buffer& buffer) {
    if (commits_() == nullptr) commits_ = cl::CommandQueue(context_, device_);
    constexpr cl_uchar byte = 0;
    commits_.enqueueWriteBuffer(buffer, CL_TRUE, 0, 1, &byte);
    // In 1.2, a blocking write need only have copied its bytes, and could land after the first real one.
    commits_.finish();
  }

  /// In Mesa 22's Rusticl, clFinish waits only for unflushed work, so a marker is queued first.
  cl_int drain(const cl::CommandQueue& queue) const {
    if (queue() == nullptr) return CL_SUCCESS;
    if (is_rusticl_) clEnqueueMarkerWithWaitList(queue(), 0, nullptr, nullptr);
    return clFinish(queue());
  }

  cl::CommandQueue& queue_for(Queue which) {
    if (which == Queue::main) return queue_;
    const std::lock_guard lock(sides_mutex_);
    cl::CommandQueue& side = sides_[which == Queue::send ? 0 : 1];
    if (side() == nullptr) side = cl::CommandQueue(context_, device_, queue_.getInfo<CL_QUEUE_PROPERTIES>());
    return side;
  }

  std::array<cl::CommandQueue, 2> sides_so_far() {
    const std::lock_guard lock(sides_mutex_);
    return sides_;
  }

  template <class Call>
  MarkerPtr flushed(Queue which, const char* command, const Call& enqueue) {
    return tracked(pending_, command, [&](cl::Event* event) {
      cl::CommandQueue& queue = queue_for(which);
      enqueue(queue, event);
      queue.flush();
    });
  }

  std::unique_ptr<Module> build(const cl::Program& program, const std::string& flags,
                                std::string_view source) {
    // Not the bindings' build, which reports a missing log in place of the failure.
    if (const cl_int status = clBuildProgram(program(), 1, &device_(), flags.c_str(), nullptr, nullptr);
        status != 0) {
      std::string message = describe(cl::Error(status, "clBuildProgram"));
      try {
        message += '\n' + with_source_locations(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_), source);
      } catch (const cl::Error&) {
        message += ", and no log";
      }
      throw DeviceError(message);
    }
    return std::make_unique<Module>(queue_, pending_, program);
  }

  std::optional<ContextId> id_;
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::CommandQueue commits_;
  std::array<cl::CommandQueue, 2> sides_;
  std::mutex sides_mutex_;  // finish() may come from another thread.
  PendingPtr pending_ = std::make_shared<PendingCommands>();
  std::deque<Copy> copies_;
  bool is_cpu_;
  bool is_rusticl_;
  std::string version_;
  std::string flags_;
};

}  // namespace

std::unique_ptr<backend::Context> make_context(const cl::Device& device, const DeviceOptions& options) {
  return std::make_unique<Context>(device, options);
}

}  // namespace equirun::opencl
