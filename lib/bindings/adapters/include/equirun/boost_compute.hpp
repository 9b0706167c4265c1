// Lets Boost.Compute work on equirun's buffers. Link equirun::boost_compute too.
#pragma once

#include <boost/compute/command_queue.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <equirun/opencl.hpp>
#include <map>
#include <tuple>

namespace equirun {

/// Shares a device's queue and memory, so nothing is copied, and both libraries' work runs in the order of
/// the calls. That work does not show in the device's profile, nor its temporaries in the memory budget.
///
///   BoostCompute adapter(device);
///   boost::compute::reverse(adapter.begin(view), adapter.end(view), adapter.queue());
class BoostCompute {
 public:
  template <class T>
  using Iterator = boost::compute::buffer_iterator<std::remove_const_t<T>>;

  /// `device` must outlive this. Throws InputError unless it is an OpenCL device.
  explicit BoostCompute(Device& device) : device_(device), queue_(opencl_queue(device)) {}

  [[nodiscard]] boost::compute::command_queue& queue() { return queue_; }

  /// An iterator is valid while this adapter and the view's buffer live. Boost.Compute has no read-only kind.
  /// As for a kernel, a slice starts at a multiple of DeviceInfo::view_alignment_bytes, or this throws InputError.
  template <class T>
  [[nodiscard]] Iterator<T> begin(View<T> view) {
    return {buffer_of(view.region()), 0};
  }

  template <class T>
  [[nodiscard]] Iterator<T> end(View<T> view) {
    return begin(view) + static_cast<std::ptrdiff_t>(view.size());
  }

 private:
  /// Several of Boost.Compute's GPU algorithms ignore an iterator's offset, so a slice gets a sub-buffer.
  boost::compute::buffer buffer_of(const detail::Region& region) {
    boost::compute::buffer whole(static_cast<cl_mem>(device_.native_memory(region)));
    if (region.offset_bytes == 0 || region.size_bytes == 0) return whole;
    if (region.offset_bytes % device_.info().view_alignment_bytes != 0)
      throw InputError("Boost.Compute needs a slice that starts at a multiple of " +
                       std::to_string(device_.info().view_alignment_bytes) + " bytes");
    boost::compute::buffer& slice = slices_[{whole.get(), region.offset_bytes, region.size_bytes}];
    if (slice.get() == nullptr) slice = whole.create_subbuffer(0, region.offset_bytes, region.size_bytes);
    return slice;
  }

  Device& device_;
  boost::compute::command_queue queue_;
  std::map<std::tuple<cl_mem, std::size_t, std::size_t>, boost::compute::buffer> slices_;
};

}  // namespace equirun
