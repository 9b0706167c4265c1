#include <equirun/study.hpp>

#include "lib/bindings/python/bindings.hpp"

namespace equirun::python {

void bind_study(nb::module_& module) {
  module.def(
      "bench_report",
      [](Job& job, const std::vector<Path>& files, const std::vector<Path>& baseline, double tolerance) {
        return job.run([&] {
          return bench_report({files.begin(), files.end()}, {{baseline.begin(), baseline.end()}, tolerance})
              .page;
        });
      },
      "job"_a, "files"_a, "baseline"_a, "tolerance"_a);
}

}  // namespace equirun::python
