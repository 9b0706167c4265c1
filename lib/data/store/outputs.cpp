#include <equirun/outputs.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <filesystem>

#include "lib/data/io/records.hpp"
#include "lib/data/store/output_file.hpp"

namespace equirun {

namespace fs = std::filesystem;

namespace {

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  if (b.empty() || fs::is_other(a, ignored)) return false;
  return fs::weakly_canonical(fs::absolute(a), ignored) == fs::weakly_canonical(fs::absolute(b), ignored);
}

}  // namespace

void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  std::vector<std::string> taken = std::move(inputs);
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    require(path != "-", "an output needs a file's name, not '-'; /dev/stdout names standard output");
    for (const std::string& other : taken) {
      require(!same_file(path, other), "{} is named twice; writing it would lose an input or another output",
              io::printable(path));
    }
    store::OutputFile::check_writable(path);
    taken.push_back(path);
  }
}

void check_not_streamed(const std::string& path, std::string_view what) {
  std::error_code absent;
  require(!fs::is_fifo(path, absent) && !takes_standard_output({path}),
          "cannot write {}: {} needs a regular file of its own", io::printable(path), what);
}

bool takes_standard_output(const std::vector<std::string>& outputs) {
  return std::ranges::any_of(outputs, [](const std::string& path) {
    std::error_code absent;
    return store::OutputFile::is_standard_output(path) && !fs::is_character_file(path, absent);
  });
}

void check_outside_folder(const std::vector<std::string>& outputs, const std::string& input,
                          const std::vector<std::string>& exclude) {
  for (const std::string& path : outputs) {
    require(!io::folder_includes(input, exclude, path),
            "the output {} is a file of the input folder; write it elsewhere, or leave it out with " OPTION(
                "exclude"),
            io::printable(path));
  }
}

FileLock::FileLock(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (!std::filesystem::equivalent(input, output, absent)) return;
  descriptor_ = open(input.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ < 0) return;
  const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The last holder may have replaced the file between our opening and our locking it.
  struct stat locked {};
  struct stat named {};
  if (taken || fstat(descriptor_, &locked) != 0 || stat(input.c_str(), &named) != 0 ||
      locked.st_ino != named.st_ino) {
    close(descriptor_);
    reject("{} is being updated already; try again when that has ended", io::printable(input));
  }
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace equirun
