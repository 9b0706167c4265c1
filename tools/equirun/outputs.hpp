// Checks of output paths, made before any work starts. Both throw InputError, and pass over empty paths.
#pragma once

#include <string>
#include <vector>

namespace equirun::cli {

/// Each output must be writable, and be neither an input nor another output.
void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

/// If `input` is a folder, no output may be one of its documents.
void check_outside_folder(const std::vector<std::string>& outputs, const std::string& input,
                          const std::vector<std::string>& exclude);

}  // namespace equirun::cli
