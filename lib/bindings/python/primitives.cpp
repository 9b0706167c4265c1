#include <equirun/primitives.hpp>

#include "lib/bindings/python/bindings.hpp"

namespace equirun::python {

namespace {

using InPlace = nb::ndarray<nb::numpy, nb::ndim<1>, nb::c_contig>;

template <class... Types, class Work>
void as_one_of(const InPlace& array, const Work& work) {
  require(with_elements<Types...>(array, work), "an array has a type that the kernels lack");
}

/// Lends `work` a copy on the device, and brings it back.
template <class T, class Work>
void on_device(Device& device, std::span<T> values, const Work& work) {
  Buffer<T> buffer = device.upload<T>(values);
  work(buffer.view());
  device.read(buffer.view(), values);
}

Device& first_device(Team* team) {
  require(team != nullptr, "sort and scan need a device, and have no reference");
  return team->devices().front();
}

void sort_in_place(Job& job, const InPlace& keys, const std::optional<InPlace>& values) {
  job.run_on_devices([&](const Context& context) {
    Device& device = first_device(context.team());
    Primitives primitives(device);
    as_one_of<std::uint32_t, std::int32_t, float, std::uint64_t, std::int64_t, double>(
        keys, [&](auto host_keys) {
          on_device(device, host_keys, [&](auto by) {
            if (!values) return primitives.sort(by);
            as_one_of<std::uint32_t, std::uint64_t>(*values, [&](auto host_values) {
              on_device(device, host_values, [&](auto following) { primitives.sort(by, following); });
            });
          });
        });
    return true;
  });
}

void scan_in_place(Job& job, const InPlace& values, Operation operation, bool exclusive) {
  job.run_on_devices([&](const Context& context) {
    Device& device = first_device(context.team());
    as_one_of<std::uint32_t, std::int32_t, std::uint64_t, std::int64_t>(values, [&](auto host_values) {
      on_device(device, host_values, [&](auto view) {
        Primitives(device).scan(view, view, exclusive ? Scan::exclusive : Scan::inclusive, operation);
      });
    });
    return true;
  });
}

}  // namespace

void bind_primitives(nb::module_& module) {
  nb::enum_<Operation>(module, "Operation")
      .value("sum", Operation::sum)
      .value("min", Operation::min)
      .value("max", Operation::max);
  module.def("sort", sort_in_place, "job"_a, "keys"_a.noconvert(), "values"_a.noconvert().none());
  module.def("scan", scan_in_place, "job"_a, "values"_a.noconvert(), "operation"_a, "exclusive"_a);
}

}  // namespace equirun::python
