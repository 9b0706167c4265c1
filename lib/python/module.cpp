#include <equirun/version.hpp>

#include "lib/python/bindings.hpp"

namespace equirun::python {

namespace {

void bind_errors(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const SystemError& error) {
      PyErr_SetString(PyExc_OSError, error.what());
    }
  });
  const nb::exception<InputError> bad_input(module, "InputError", PyExc_ValueError);
  const nb::exception<DeviceError> bad_device(module, "DeviceError", PyExc_RuntimeError);
}

void bind_devices(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def(
          "__init__",
          [](Job* job, std::string device, unsigned threads) {
            new (job) Job{{std::move(device), threads}};
          },
          "device"_a, "threads"_a)
      .def_ro("warnings", &Job::warnings);
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_ro("id", &DeviceInfo::id)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("backend", &DeviceInfo::backend)
      .def_prop_ro("type", [](const DeviceInfo& device) { return to_string(device.type); })
      .def_ro("platform", &DeviceInfo::platform)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes);
  module.def(
      "devices", [](Job& job) { return job.run(list_devices_in_turn).devices; }, "job"_a);
}

}  // namespace

}  // namespace equirun::python

NB_MODULE(_core, module) {
  using namespace equirun::python;
  nb::set_leak_warnings(false);  // A daemon thread's objects outlive the interpreter.
  module.def("version", equirun::version);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_all_work));
  bind_errors(module);
  bind_devices(module);
  bind_primitives(module);
  bind_topics(module);
  bind_artmap(module);
  bind_terms(module);
  bind_speech(module);
}
