// equirun's kernels as a given GPU would get them, for its maker's compiler. No device is needed.
#pragma once

#include <equirun/report.hpp>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

struct ProgramFile {
  std::string name;  ///< The workload, the kernel file and the variant, as in "topics.sparse.lda-64.cl".
  std::string path;  ///< Of the kernel file, as an #include would name it.
  Math math = Math::exact;
  std::string text;  ///< It includes no other file. Its first lines give the compiler's options.
};

/// Every program, with the default settings of `target`: a name such as "gfx1030", "dg2" or "sm_90".
/// It obeys $EQUIRUN_FORCE. Throws InputError, listing the targets, for another name.
std::vector<ProgramFile> programs_for(std::string_view target);

/// Writes those into `folder`, which is made if it is missing.
Summary write_programs(std::string_view target, const std::string& folder);

}  // namespace equirun
#pragma GCC visibility pop
