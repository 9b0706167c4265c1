#include "lib/data/sound/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include "lib/base/diagnostics.hpp"
#include "lib/base/scratch.hpp"
#include "lib/base/stop.hpp"

namespace equirun::audio {

struct Input::Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  const int number;
};

namespace {

constexpr std::size_t window_bytes = std::size_t{64} << 10;

/// A pipe can be drained once in a process, so its copy is known to the whole process.
struct Spools {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<const void>> by_path;
};

Spools& spools() {
  static Spools all;
  return all;
}

std::shared_ptr<const void> find_spool(const std::string& path) {
  const std::scoped_lock lock(spools().mutex);
  const auto found = spools().by_path.find(path);
  return found == spools().by_path.end() ? nullptr : found->second.lock();
}

[[noreturn]] void fail_to(std::string_view step, const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  throw SystemError(fmt::format("{}: cannot {}: {}", io::Place{path}.text(), step, reason));
}

}  // namespace

Input::Input(std::string path, std::shared_ptr<const std::string> contents, std::string scratch)
    : path_(std::move(path)), contents_(std::move(contents)), scratch_(std::move(scratch)) {
  if (contents_) {
    size_ = contents_->size();
    return;
  }
  descriptor_ = std::static_pointer_cast<const Descriptor>(find_spool(path_));
  if (!descriptor_) {
    descriptor_ = std::make_shared<Descriptor>(path_ == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                            : open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  }
  struct stat status {};
  if (descriptor_->number < 0 || fstat(descriptor_->number, &status) != 0)
    io::reject_at({path_}, "cannot open: {}", std::generic_category().message(errno));
  if (S_ISDIR(status.st_mode)) io::reject_at({path_}, "is a folder, but a recording is needed");
  pipe_ = !S_ISREG(status.st_mode);
  size_ = status.st_size;
}

std::string Input::alias() const {
  return path_ != "-" && !find_spool(path_) ? path_ : fmt::format("/dev/fd/{}", descriptor_->number);
}

bool Input::fetch(std::size_t size) {
  const std::size_t filled = window_.size();
  const std::uint64_t offset = window_start_ + filled;
  if (!pipe_) size = std::min(size, size_ - std::min(size_, offset));
  if (size == 0) return false;
  if (contents_) {
    window_.append(*contents_, offset, size);
    return true;
  }
  window_.resize(filled + size);
  if (pipe_) await_input(descriptor_->number);
  ssize_t got = 0;
  do {
    got = pipe_ ? ::read(descriptor_->number, &window_[filled], size)
                : pread(descriptor_->number, &window_[filled], size, static_cast<off_t>(offset));
  } while (got < 0 && errno == EINTR);
  if (got < 0) fail_to("read", path_);
  window_.resize(filled + got);
  return got > 0;
}

std::string_view Input::head(std::size_t size) {
  while (window_.size() < size && fetch(window_bytes)) {
  }
  return std::string_view(window_).substr(0, size);
}

std::size_t Input::read(std::uint64_t offset, std::span<char> out) {
  std::size_t done = 0;
  while (done < out.size()) {
    const std::uint64_t at = offset + done;
    const std::uint64_t window_end = window_start_ + window_.size();
    if (at >= window_start_ && at < window_end) {
      done += window_.copy(&out[done], out.size() - done, at - window_start_);
      continue;
    }
    window_start_ = pipe_ ? window_end : at;
    window_.clear();
    if (!fetch(window_bytes)) break;
  }
  return done;
}

std::shared_ptr<const void> Input::spool() {
  if (!pipe_) return find_spool(path_);
  const auto copy = std::make_shared<const Descriptor>(open_scratch_file(scratch_));
  const std::string step = "keep a copy in " + io::printable(scratch_folder(scratch_));

  size_ = 0;
  do {
    for (std::string_view rest = window_; !rest.empty();) {
      const ssize_t written = write(copy->number, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) fail_to(step, path_);
      if (written > 0) rest.remove_prefix(written);
    }
    size_ += window_.size();
    window_.clear();
  } while (fetch(window_bytes));
  descriptor_ = copy;
  pipe_ = false;

  const std::scoped_lock lock(spools().mutex);
  spools().by_path[path_] = copy;
  return copy;
}

}  // namespace equirun::audio
