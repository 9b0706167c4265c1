#include <equirun/version.hpp>

#include <equirun/outputs.hpp>
#include "lib/base/scratch.hpp"
#include "lib/bindings/python/bindings.hpp"

namespace equirun::python {

namespace {

/// Python gets an error as `Failure(kind, marked message)`, and spells the message itself.
void bind_errors(nb::module_& module) {
  const nb::handle failure = PyErr_NewException("equirun._core.Failure", nullptr, nullptr);
  module.attr("Failure") = failure;
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          const char* const kind = dynamic_cast<const InputError*>(&error) != nullptr    ? "input"
                                   : dynamic_cast<const DeviceError*>(&error) != nullptr ? "device"
                                                                                         : "system";
          const std::string& text = error.message().marked();
          const auto message = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
          PyErr_SetObject(static_cast<PyObject*>(type), nb::make_tuple(kind, message).ptr());
        }
      },
      failure.ptr());
  module.def(
      "spell",
      [](const std::string& marked, const std::function<std::string(std::string, std::string)>& name) {
        return Message(marked).spelled([&](std::string_view id, std::string_view value) {
          return name(std::string(id), std::string(value));
        });
      },
      "marked"_a, "name"_a);
}

void bind_common(nb::module_& module) {
  nb::class_<Option>(module, "Option")
      .def_ro("id", &Option::id)
      .def_ro("kind", &Option::kind)
      .def_ro("is_list", &Option::is_list)
      .def_prop_ro("help", [](const Option& option) { return option.help.marked(); })
      .def("get", [](const Option& option) { return option.get(); })
      .def(
          "set",
          [](const Option& option, const nb::bytes& text) {
            option.set({text.c_str(), text.size()});
            if (option.check) option.check();
          },
          "text"_a);

  nb::class_<Job>(module, "Job")
      .def(nb::init<>())
      .def("declared", [](Job& job) { return options_of(job.where).all; })
      .def_prop_ro("scratch", [](const Job& job) { return Path(scratch_folder(job.where.host.scratch)); })
      .def_rw("draw", &Job::draw, nb::arg().none())
      .def_ro("profile", &Job::profile)
      .def_ro("warnings", &Job::warnings);

  nb::class_<Summary>(module, "Summary")
      .def_prop_ro("text", [](const Summary& summary) { return summary.text.marked(); })
      .def_ro("json", &Summary::json);
  nb::class_<Report>(module, "Report").def_ro("html", &Report::html);
  module.def(
      "save_report",
      [](Job& job, std::string html, const Path& path) {
        job.run([&] { Report{std::move(html)}.save(path); });
      },
      "job"_a, "html"_a, "path"_a);
  module.def(
      "check_outputs",
      [](const std::vector<Path>& outputs, const std::vector<Path>& inputs,
         const std::vector<std::string>& exclude) {
        const std::vector<std::string> written(outputs.begin(), outputs.end());
        check_outputs(written, {inputs.begin(), inputs.end()});
        if (inputs.size() == 1) check_outside_folder(written, inputs[0], exclude);
      },
      "outputs"_a, "inputs"_a, "exclude"_a = std::vector<std::string>());

  module.def(
      "devices", [](Job& job) { return job.run(describe_devices_in_turn); }, "job"_a);
}

}  // namespace

}  // namespace equirun::python

NB_MODULE(_core, module) {
  using namespace equirun::python;
  nb::set_leak_warnings(false);  // A daemon thread's objects outlive the interpreter.
  module.def("version", equirun::version);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_all_work));
  bind_errors(module);
  bind_common(module);
  bind_primitives(module);
  bind_study(module);
  bind_topics(module);
  bind_artmap(module);
  bind_terms(module);
  bind_speech(module);
}
