#include "lib/base/scratch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "lib/base/diagnostics.hpp"

namespace equirun {

std::string scratch_folder(const std::string& given) {
  if (!given.empty()) return given;
  // /tmp comes last, since it is often kept in memory.
  for (const char* folder : {static_cast<const char*>(std::getenv("TMPDIR")), "/var/tmp"}) {
    if (folder != nullptr && access(folder, W_OK | X_OK) == 0) return folder;
  }
  return "/tmp";
}

int open_scratch_file(const std::string& given) {
  const std::string folder = scratch_folder(given);
  std::string name = folder + "/.equirun-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) {
    const std::string cause = std::generic_category().message(errno);
    reject("cannot keep a temporary file in {}: {}; " OPTION("scratch") " names another folder",
           io::printable(folder), cause);
  }
  unlink(name.c_str());
  return descriptor;
}

void remove_unfinished_output() {
  if (const char* const name = unfinished_output) unlink(name);
}

}  // namespace equirun
