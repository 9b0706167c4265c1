#include <clblast.h>
#include <boost/compute/algorithm/max_element.hpp>
#include <equirun/boost_compute.hpp>
#include <equirun/equirun.hpp>
#include <iostream>
#include <random>
#include <set>

using namespace equirun;
using u32 = std::uint32_t;
using Assign = Kernel<u32, In<float>, In<float>, Out<u32>, Out<u32>, Out<float>>;
using Average = Kernel<In<float>, In<u32>, In<u32>, Out<float>>;
constexpr u32 count = 50'000, axes = 8, k = 16;

std::string step(Device& device, std::span<const float> data) {
  const Program program = build_file(device, "kmeans.cl", {{"AXES", axes}, {"CENTRES", k}});
  Buffer<float> points = device.upload(data), centres = device.upload(data.first(k * axes));
  Buffer<float> errors = device.allocate<float>(count), total = device.allocate<float>(1);
  Buffer<u32> nearest = device.allocate<u32>(count), members = device.allocate<u32>(count);
  Buffer<u32> ends = device.allocate<u32>(k);

  program.kernel<Assign>("assign").launch(device.grid_for(count), count, points, centres, nearest, members,
                                          errors);
  Primitives primitives(device);
  primitives.sort(nearest.view(), members.view());
  primitives.histogram(nearest, ends);
  primitives.scan(ends, ends.view(), Scan::inclusive);
  program.kernel<Average>("average").launch(device.grid_for(k * axes), points, members, ends, centres);

  if (device.info().backend == "opencl") {  // These two work on the same memory and queue.
    BoostCompute lent(device);
    const auto first = lent.begin(errors.view());
    const auto worst = boost::compute::max_element(first, first + count, lent.queue());
    cl_command_queue queue = opencl_queue(device);
    const OpenClView from = opencl_view(device, errors.view()), to = opencl_view(device, total.view());
    if (clblast::Asum<float>(count, to.memory, to.offset, from.memory, from.offset, 1, &queue) !=
        clblast::StatusCode::kSuccess)
      throw DeviceError("CLBlast failed");
    std::cout << "  worst point " << worst - first << ", error " << device.download(total.view())[0] << '\n';
  }
  return digest_of(device.download(centres.view()), device.download(errors.view()));
}

int main() try {
  std::mt19937 random(1);  // The standard fixes its bits, but not those of its distributions.
  std::vector<float> data(count * axes);
  for (float& value : data) value = static_cast<float>(random() >> 8) / (1 << 24);

  std::set<std::string> digests;
  for (const DeviceInfo& info : list_devices().devices) {
    for (const Shape shape : std::set{info.own_shape(), Shape::gpu}) {
      std::cout << info.id << ", " << to_string(shape) << " shape\n";
      Device device(info, {.shape = shape});
      const std::string digest = *digests.insert(step(device, data)).first;
      std::cout << "  digest " << digest << '\n';
    }
  }
  std::cout << (digests.size() == 1 ? "The same bits everywhere\n" : "No device, or other bits\n");
  return digests.size() == 1 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
