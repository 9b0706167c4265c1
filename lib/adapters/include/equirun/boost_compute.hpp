// Lets Boost.Compute work on equirun's buffers. Link equirun::boost_compute.
#pragma once

#include <boost/compute/command_queue.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <equirun/runtime/device.hpp>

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
  explicit BoostCompute(Device& device) : device_(device) {
    if (device.info().backend != "opencl")
      throw InputError("Boost.Compute needs an OpenCL device, which " + device.info().id + " is not");
    queue_ = boost::compute::command_queue(static_cast<cl_command_queue>(device.native_queue()));
  }

  [[nodiscard]] boost::compute::command_queue& queue() { return queue_; }

  /// An iterator is valid while the view's buffer lives. Boost.Compute has no read-only kind.
  template <class T>
  [[nodiscard]] Iterator<T> begin(View<T> view) const {
    const boost::compute::buffer buffer(static_cast<cl_mem>(device_.native_memory(view.region())));
    return {buffer, view.region().offset_bytes / sizeof(T)};
  }

  template <class T>
  [[nodiscard]] Iterator<T> end(View<T> view) const {
    return begin(view) + static_cast<std::ptrdiff_t>(view.size());
  }

 private:
  Device& device_;
  boost::compute::command_queue queue_;
};

}  // namespace equirun
