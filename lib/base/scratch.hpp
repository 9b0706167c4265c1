// Temporary files: where they go, and how none is left behind.
#pragma once

#include <atomic>
#include <string>

namespace equirun {

/// HostContext::scratch, with its default filled in.
std::string scratch_folder(const std::string& given);

/// Gives the descriptor of a new file without a name in that folder. Throws InputError if it cannot be written.
int open_scratch_file(const std::string& given);

/// The temporary name of the output that is being written, if there is one.
inline std::atomic<const char*> unfinished_output{nullptr};

/// Deletes that file, before the process ends abruptly. It is safe in a signal handler.
void remove_unfinished_output();

}  // namespace equirun
