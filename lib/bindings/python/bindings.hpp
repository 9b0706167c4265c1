// What the parts of equirun._core share. That module is private: the package checks and converts what users give it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <equirun/matrix.hpp>
#include <filesystem>
#include <memory>

#include <nanobind/stl/function.h>
#include <equirun/report.hpp>
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/bindings/python/job.hpp"

namespace equirun::python {

namespace nb = nanobind;
using namespace nb::literals;
using Path = std::filesystem::path;

template <class T>
using Given = nb::ndarray<nb::numpy, const T, nb::ndim<1>, nb::c_contig>;
template <class T>
using Returned = nb::ndarray<nb::numpy, T>;

/// Calls `work` with a span of the array's elements, if they are of one of the types. Returns whether they are.
template <class... Types, class Array, class Work>
bool with_elements(const Array& array, const Work& work) {
  return ((array.dtype() == nb::dtype<std::remove_const_t<Types>>() &&
           (work(std::span(static_cast<Types*>(array.data()), array.size())), true)) ||
          ...);
}

/// Gives NumPy what `owner` holds at `data`, without a copy.
template <class T, class Owner>
Returned<T> hand_over(std::unique_ptr<Owner> owner, T* data, std::initializer_list<std::size_t> shape) {
  const nb::capsule keeper(owner.get(), [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  static_cast<void>(owner.release());
  return {data, shape, keeper};
}

template <class T>
Returned<T> to_numpy(std::vector<T> values) {
  auto owner = std::make_unique<std::vector<T>>(std::move(values));
  const std::span<T> all = *owner;
  return hand_over(std::move(owner), all.data(), {all.size()});
}

inline Returned<float> to_numpy(Matrix matrix) {
  auto owner = std::make_unique<Matrix>(std::move(matrix));
  Matrix& held = *owner;
  return hand_over(std::move(owner), held.values().data(), {held.rows(), held.columns()});
}

/// Gives a model's class `load` and `save`, for the command's files.
template <class Model, class Load, class Save>
void bind_files(nb::class_<Model>& model_class, Load load, Save save) {
  model_class
      .def_static(
          "load", [load](Job& job, const Path& path) { return job.run([&] { return load(path); }); }, "job"_a,
          "path"_a)
      .def(
          "save",
          [save](const Model& model, Job& job, const Path& path) { job.run([&] { save(model, path); }); },
          "job"_a, "path"_a);
}

/// Gives Python a struct of options, whose fields it sets through their declarations.
template <class Options>
nb::class_<Options> bind_options(nb::module_& module, const char* name) {
  return nb::class_<Options>(module, name).def(nb::init<>()).def("declared", [](Options& options) {
    return options_of(options).all;
  });
}

void bind_primitives(nb::module_& module);
void bind_study(nb::module_& module);
void bind_topics(nb::module_& module);
void bind_artmap(nb::module_& module);
void bind_terms(nb::module_& module);
void bind_speech(nb::module_& module);

}  // namespace equirun::python
