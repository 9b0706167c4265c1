#include <equirun/programs.hpp>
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
  module.def(
      "write_programs",
      [](Job& job, const std::string& target, const Path& folder) {
        return job.run([&] { return write_programs(target, folder).json; });
      },
      "job"_a, "target"_a, "folder"_a);
}

}  // namespace equirun::python
