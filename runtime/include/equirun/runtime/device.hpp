#pragma once

#include <cstdint>
#include <equirun/runtime/buffer.hpp>
#include <equirun/runtime/device_info.hpp>
#include <equirun/runtime/kernel.hpp>
#include <equirun/runtime/vendor_gemm.hpp>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

namespace backend {
class Context;
}

/// Macros for a kernel build.
using Defines = std::map<std::string, std::int64_t>;

struct Source {
  std::string name;  ///< For messages.
  std::string text;
  Defines defines;

  /// What the compiler is given.
  [[nodiscard]] std::string with_defines() const;
};

/// One launch or transfer, on the device's clock, counted from the earliest one.
struct ProfileEntry {
  std::string name;
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
  bool is_transfer = false;  ///< Between the host and the device.
  Work work;
};

struct DeviceUsage {
  std::uint64_t memory_bytes = 0;
  std::uint64_t peak_memory_bytes = 0;
  double build_seconds = 0;
  unsigned programs_compiled = 0;
  unsigned programs_from_cache = 0;
};

/// An open device with an in-order main queue, and a side queue each for send() and fetch().
/// It and its kernels belong to one thread at a time.
/// Everything here throws DeviceError when the device fails.
class Device {
 public:
  /// Opens the device that find_device(selector, options) names.
  explicit Device(std::string_view selector = "auto", const DeviceOptions& options = {});
  /// The first opening probes the device, and keeps the answer beside the kernel cache. With exact math, one that
  /// cannot give the host's bits is refused.
  explicit Device(const DeviceInfo& info, const DeviceOptions& options = {});
  Device(Device&&) noexcept = default;
  Device& operator=(Device&&) noexcept = default;

  [[nodiscard]] const DeviceInfo& info() const;
  [[nodiscard]] const DeviceOptions& options() const;
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] const TunedSettings& tuning() const;
  [[nodiscard]] DeviceUsage usage() const;
  /// The most that may be allocated at one time.
  [[nodiscard]] std::uint64_t memory_budget() const;

  /// Calls `work`, which sizes its buffers by memory_budget(). Another program may hold some of that memory, so on
  /// a DeviceMemoryError this calls `release`, lowers the budget to what is free, and calls `work` again.
  /// The lowered budget expires after ten seconds.
  void within_free_memory(const std::function<void()>& work, const std::function<void()>& release = {});

  /// The contents are undefined.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(std::size_t count) {
    return {allocate_bytes(count, sizeof(T)), count};
  }

  template <class T>
  [[nodiscard]] Buffer<T> upload(std::span<const T> values) {
    Buffer<T> buffer = allocate<T>(values.size());
    write(buffer.view(), values);
    return buffer;
  }

  template <class T>
  [[nodiscard]] std::vector<std::remove_const_t<T>> download(View<T> view) {
    std::vector<std::remove_const_t<T>> values(view.size());
    read(view, values);
    return values;
  }

  /// Both sides have the same size. The host's memory is free for other use on return.
  template <class T>
  void write(View<T> to, std::span<const std::type_identity_t<T>> from) {
    static_assert(!std::is_const_v<T>);
    write_bytes(to.region(), from.data(), from.size_bytes());
  }

  /// Both sides have the same size. Waits for the work so far on the main queue.
  template <class T>
  void read(View<T> from, std::span<std::remove_const_t<T>> to) {
    read_bytes(from.region(), to.data(), to.size_bytes());
  }

  /// Host memory for send() and fetch(), aligned to 64 bytes or more, with undefined contents and outside
  /// the budget. It is page-locked, except on a CPU or where that fails. Throws SystemError if there is none.
  [[nodiscard]] HostBuffer pin(std::size_t size_bytes);

  /// A write that may overlap kernels: it follows `after` and earlier sends, and nothing else. Both sides have
  /// the same size, and the host's must stay valid and untouched until the event is done. With memory that
  /// is not from pin(), the driver may block the call. OpenCL does not define the result if another queue
  /// uses any part of the same buffer meanwhile.
  template <class T>
  Event send(View<T> to, std::span<const std::type_identity_t<T>> from, const Event& after = {}) {
    static_assert(!std::is_const_v<T>);
    return send_bytes(to.region(), from.data(), from.size_bytes(), after);
  }

  /// A send() from any host memory, which is free for other use on return.
  template <class T>
  Event send_copy(View<T> to, std::span<const std::type_identity_t<T>> from, const Event& after = {}) {
    static_assert(!std::is_const_v<T>);
    return send_copy_bytes(to.region(), from.data(), from.size_bytes(), after);
  }

  /// A read on the same terms as send(): it follows `after` and earlier fetches.
  template <class T>
  Event fetch(View<T> from, std::span<std::remove_const_t<T>> to, const Event& after) {
    return fetch_bytes(from.region(), to.data(), to.size_bytes(), after);
  }

  /// Makes later work on the main queue wait for the event. It does not block the host.
  void await(const Event& event);

  /// An event for all the work so far on the main queue.
  [[nodiscard]] Event mark();

  template <class T>
  Event zero(View<T> view) {
    static_assert(!std::is_const_v<T>);
    return zero_bytes(view.region());
  }

  /// Returns the program from memory, the kernel cache or the compiler. An error includes the compiler's log.
  /// The text is in the back end's own language; <equirun/kernels.hpp> builds kernels that run on every back end.
  [[nodiscard]] Program build(const Source& source);

  /// A 1-D grid of `count` items, rounded up to whole groups. The kernel must skip the extra items.
  [[nodiscard]] Grid grid_for(std::size_t count) const;

  /// Some drivers finish compiling a kernel at its first launch. This runs `launches`, which should do
  /// next to no work, and counts the time as build time and leaves it out of the profile.
  void warm_up(const std::function<void()>& launches);

  /// Waits for all three queues.
  void finish();

  /// Waits, then returns the work since the last call, in the order queued; sends and fetches may overlap
  /// other entries. Empty unless DeviceOptions::profile is set.
  [[nodiscard]] std::vector<ProfileEntry> take_profile();

  // The rest is for equirun's own use.
  /// Runs on a context made elsewhere, such as one that wraps another. It takes `info` as it is, with no probe.
  Device(DeviceInfo info, std::unique_ptr<backend::Context> context, const DeviceOptions& options);
  /// For a device that shares the host's memory: the part that is its own, unless the options set a limit.
  void set_memory_share(std::uint64_t bytes);
  /// OpenCL's cl_command_queue, and the cl_mem of a view's whole buffer. Null on other back ends, and for an empty view.
  [[nodiscard]] void* native_queue() const;
  [[nodiscard]] void* native_memory(const detail::Region& region) const;
  /// For MatrixProduct: the CUDA plugin exposes no handles, so it calls cuBLAS. With no rows, this only loads cuBLAS.
  Event vendor_gemm(const detail::VendorGemm& gemm);

 private:
  std::shared_ptr<const detail::Allocation> allocate_bytes(std::size_t count, std::size_t element_bytes);
  void write_bytes(const detail::Region& to, const void* from, std::size_t size_bytes);
  void read_bytes(const detail::Region& from, void* to, std::size_t size_bytes);
  Event send_bytes(const detail::Region& to, const void* from, std::size_t size_bytes, const Event& after);
  Event send_copy_bytes(const detail::Region& to, const void* from, std::size_t size_bytes,
                        const Event& after);
  Event fetch_bytes(const detail::Region& from, void* to, std::size_t size_bytes, const Event& after);
  Event zero_bytes(const detail::Region& region);

  std::shared_ptr<detail::DeviceState> state_;
  std::map<std::string, Program> programs_;
};

}  // namespace equirun
#pragma GCC visibility pop
