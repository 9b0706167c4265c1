// What the ranks of a job must have in common before it starts. Each throws InputError on all of them otherwise.
#pragma once

#include <equirun/ranks.hpp>

namespace equirun::cli {

/// But for the flags that describe a rank's own machine.
void require_same_arguments(const Ranks& ranks, const std::vector<std::string>& arguments);

/// By their bytes. A folder is left to its workload, which knows the files that count. Pipes are refused.
void require_same_files(const Ranks& ranks, const std::vector<std::string>& paths);

}  // namespace equirun::cli
