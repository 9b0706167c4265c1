#include "lib/data/io/stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lib/base/diagnostics.hpp"
#include "lib/base/stop.hpp"

namespace equirun::io {
namespace {

class FileStream final : public Stream {
 public:
  FileStream(const std::string& path, Buffering buffering)
      : path_(path),
        prompt_(buffering == Buffering::prompt),
        descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) reject_at({path_}, "cannot open: {}", std::generic_category().message(errno));
  }
  ~FileStream() override { close(descriptor_); }

  [[nodiscard]] double share_read() const override {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return 0;
    return static_cast<double>(lseek(descriptor_, 0, SEEK_CUR)) / static_cast<double>(status.st_size);
  }

 private:
  bool refill(std::string& buffer) override {
    std::size_t filled = buffer.size();
    buffer.resize(filled + piece_bytes);
    while (filled < buffer.size()) {
      await_input(descriptor_);
      const ssize_t got = read(descriptor_, &buffer[filled], buffer.size() - filled);
      if (got > 0) {
        filled += got;
        if (prompt_) buffer.resize(filled);
      } else if (got == 0) {
        buffer.resize(filled);
        return false;
      } else if (errno == EISDIR) {
        reject_at({path_}, "is a folder, but a file is needed");
      } else if (errno != EINTR) {
        const std::string reason = std::generic_category().message(errno);
        throw SystemError(fmt::format("{}: cannot read: {}", Place{path_}.text(), reason));
      }
    }
    return true;
  }

  std::string path_;
  bool prompt_;
  int descriptor_;
};

}  // namespace

std::string_view Stream::peek(std::size_t size) {
  constexpr std::size_t roomy_bytes = std::size_t{257} << 20;  // For the longest record.
  while (buffer_.size() - start_ < size && !ended_) {
    buffer_.erase(0, start_);
    start_ = 0;
    // Reserved pages cost nothing until they are used, whereas growing by steps would copy everything again.
    if (buffer_.size() > roomy_bytes / 32 && buffer_.capacity() < roomy_bytes) buffer_.reserve(roomy_bytes);
    ended_ = !refill(buffer_);
  }
  return at_hand().substr(0, size);
}

std::string_view Stream::peek_lines(std::size_t size, std::size_t lines) {
  std::size_t end = 0;
  while (lines > 0 && end < size && peek(end + 1).size() > end) {
    const std::string_view text = at_hand().substr(0, size);
    const std::size_t feed = text.find('\n', end);
    end = feed == std::string_view::npos ? text.size() : feed + 1;
    lines -= feed == std::string_view::npos ? 0 : 1;
  }
  return at_hand().substr(0, end);
}

std::string_view Stream::peek_some() {
  peek(1);
  return at_hand();
}

std::unique_ptr<Stream> open_file(const std::string& path, Buffering buffering) {
  return std::make_unique<FileStream>(path, buffering);
}

}  // namespace equirun::io
