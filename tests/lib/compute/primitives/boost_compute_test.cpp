// Boost.Compute as a second opinion, on the same buffers and queue.
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/reverse.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <equirun/boost_compute.hpp>
#include <equirun/primitives.hpp>

#include "tests/lib/compute/primitives/samples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using u32 = std::uint32_t;

TEST_CASE("OpenCL's own calls see a slice where its view says") {
  test::on_every_device([](Device& device) {
    Buffer<u32> values = device.upload<u32>(std::vector<u32>{5, 6, 7, 8});
    if (device.info().backend != "opencl") {
      CHECK_FAILS(InputError, "needs an OpenCL device", opencl_view(device, values.view()));
      return;
    }
    const OpenClView slice = opencl_view(device, values.slice(1, 2));
    std::vector<u32> found(slice.size);
    CHECK(clEnqueueReadBuffer(opencl_queue(device), slice.memory, CL_TRUE, slice.offset * sizeof(u32),
                              slice.size * sizeof(u32), found.data(), 0, nullptr, nullptr) == CL_SUCCESS);
    CHECK(found == std::vector<u32>{6, 7});
  });
}

TEST_CASE("both libraries take turns on one buffer, and agree") {
  test::on_every_device([](Device& device) {
    if (device.info().backend != "opencl") {
      CHECK_FAILS(InputError, "needs an OpenCL device", BoostCompute(device));
      return;
    }
    BoostCompute adapter(device);
    Primitives primitives(device);
    const test::Sample sample{50'021, test::Pattern::skewed, 3};
    std::vector<u32> values = test::Sample{sample.size}.values<u32>();
    Buffer<u32> our_keys = device.upload<u32>(sample.values<u32>());
    Buffer<u32> our_values = device.upload<u32>(values);
    Buffer<u32> their_keys = device.upload<u32>(sample.values<u32>());
    Buffer<u32> their_values = device.upload<u32>(values);

    primitives.sort(our_keys.view(), our_values.view());
    boost::compute::stable_sort_by_key(adapter.begin(their_keys.view()), adapter.end(their_keys.view()),
                                       adapter.begin(their_values.view()), adapter.queue());
    CHECK(device.download(our_keys.view()) == device.download(their_keys.view()));
    values = device.download(our_values.view());
    CHECK(values == device.download(their_values.view()));

    // Each works on what the other wrote, with no wait between them, and in views that start past 0.
    test::Guarded<u32> ours(device, sample.size);
    test::Guarded<u32> theirs(device, sample.size);
    boost::compute::reverse(adapter.begin(our_values.view()), adapter.end(our_values.view()),
                            adapter.queue());
    primitives.scan(our_values, ours.view(), Scan::exclusive);
    boost::compute::exclusive_scan(adapter.begin(our_values.view()), adapter.end(our_values.view()),
                                   adapter.begin(theirs.view()), adapter.queue());
    const std::vector<u32> sums = ours.read();
    CHECK(sums == theirs.read());
    CHECK(sums[1] == values.back());

    CHECK_FAILS(InputError, "starts at a multiple", adapter.begin(our_keys.slice(1, 2)));
    Device other(device.info());
    CHECK_FAILS(InputError, "another Device", BoostCompute(other).begin(our_keys.view()));
  });
}
