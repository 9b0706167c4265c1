// What a back end implements. Arguments arrive validated and non-empty; failures throw DeviceError.
#pragma once

#include <array>
#include <cstdint>
#include <equirun/runtime/device.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace equirun::backend {

/// Base of the objects that own a driver's handle. Each keeps alive whatever its handle needs.
class Handle {
 public:
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;
};

class Memory : public Handle {
 public:
  /// The driver's handle, if the back end exposes it.
  [[nodiscard]] virtual void* native() const { return nullptr; }
};

struct Interval {
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

/// The back end's event: it completes when one queued command has finished.
class Marker : public Handle {
 public:
  virtual void wait() = 0;
  /// Valid after wait(), in a context opened for profiling.
  virtual Interval interval() = 0;

  Work work;  ///< For the profile. The back end leaves it alone.
};

struct Range {
  Memory* memory = nullptr;
  std::size_t offset_bytes = 0;
  std::size_t size_bytes = 0;
};

/// All are in-order queues. The side queues, `send` and `fetch`, are created at first use.
enum class Queue { main, send, fetch };

/// Page-locked host memory. Its destructor waits for the main queue.
class Pinned : public Handle {
 public:
  [[nodiscard]] virtual std::byte* data() const = 0;
};

/// If `value` is set, it points to `range.size_bytes` bytes. Otherwise the argument is `range`, which may be empty.
struct Argument {
  const void* value = nullptr;
  Range range;
};

class Function : public Handle {
 public:
  /// Both return nothing if the driver cannot tell.
  [[nodiscard]] virtual std::optional<std::size_t> parameter_count() const = 0;
  [[nodiscard]] virtual std::optional<std::uint64_t> local_memory_bytes() const { return std::nullopt; }
  /// For a kernel that calls OpenCL's sub-group functions: their size in such a group, or 0 if the driver cannot tell.
  [[nodiscard]] virtual std::size_t sub_group_size(const Extent& /*group_size*/) const { return 0; }
  virtual std::shared_ptr<Marker> launch(const Grid& grid, std::span<const Argument> arguments) = 0;
};

class Module : public Handle {
 public:
  virtual std::unique_ptr<Function> function(const std::string& name) = 0;
  /// What Context::load takes; empty if the driver offers nothing.
  virtual std::string binary() = 0;
};

class Context : public Handle {
 public:
  /// Throws DeviceMemoryError now if possible, rather than at the memory's first use.
  virtual std::unique_ptr<Memory> allocate(std::size_t size_bytes) = 0;
  /// These two are done with the host's memory when they return.
  virtual std::shared_ptr<Marker> write(const Range& to, const void* from) = 0;
  virtual std::shared_ptr<Marker> read(const Range& from, void* to) = 0;
  /// The range is at most 1 GiB.
  virtual std::shared_ptr<Marker> zero(const Range& range) = 0;
  /// These two use the host's memory, pinned or not, until the marker completes.
  virtual std::shared_ptr<Marker> send(Queue queue, const Range& to, const void* from) = 0;
  virtual std::shared_ptr<Marker> fetch(const Range& from, void* to) = 0;
  /// Makes the queue's later work wait for a marker of this context.
  virtual void await(Queue queue, const Marker& marker) = 0;
  /// Completes after all that the queue holds or awaits. It has no interval.
  virtual std::shared_ptr<Marker> mark(Queue queue) = 0;
  /// Null if the back end has none.
  virtual std::unique_ptr<Pinned> pin(std::size_t /*size_bytes*/) { return nullptr; }
  /// Waits for every queue. Any thread may call it, since memory may be dropped on any.
  virtual void finish() = 0;
  /// The driver's queue, if the back end exposes it.
  [[nodiscard]] virtual void* native_queue() const { return nullptr; }
  /// The ranges are those of the three matrices, and may be empty.
  virtual std::shared_ptr<Marker> gemm(const detail::VendorGemm& /*gemm*/,
                                       const std::array<Range, 3>& /*ranges*/) {
    throw DeviceError("the back end has no BLAS");
  }

  /// Everything besides the source that decides what compile() produces: compiler, target, options.
  [[nodiscard]] virtual std::string compiler_identity() const = 0;
  virtual std::unique_ptr<Module> compile(const std::string& source) = 0;
  virtual std::unique_ptr<Module> load(const std::string& binary) = 0;
};

/// Opens one of list_devices().
std::unique_ptr<Context> open(const DeviceInfo& info, const DeviceOptions& options);

}  // namespace equirun::backend

// The back ends. `list` appends devices in a stable order, and leaves their `id` and `backend` to the caller.
namespace equirun::opencl {
void list(Inventory& inventory);
std::unique_ptr<backend::Context> open(unsigned index, const DeviceOptions& options);
}  // namespace equirun::opencl

namespace equirun::cuda {
void list(Inventory& inventory);
std::unique_ptr<backend::Context> open(unsigned index, const DeviceOptions& options);
}  // namespace equirun::cuda
