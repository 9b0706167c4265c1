#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "lib/base/require.hpp"
#include "tools/equirun/study/study.hpp"

namespace equirun::cli {

namespace {

/// Each line on the pipe is an object with a `message`, or a last one with the `end`, which is empty for success.
[[noreturn]] void be_child(int pipe, const std::function<void(const TakeText& send)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);  // The parent answers those.
  dup2(STDERR_FILENO, STDOUT_FILENO);                                       // Some drivers chatter.
  std::FILE* out = fdopen(pipe, "w");
  const auto put = [&](const Json& line) {
    fmt::print(out, "{}\n", line.dump(-1, ' ', false, Json::error_handler_t::replace));
    std::fflush(out);
  };
  try {
    work([&](const std::string& message) { put({{"message", message}}); });
    put({{"end", ""}});
  } catch (const InputError& error) {
    put({{"end", error.message().spelled(flag_of)}, {"bad_input", true}});
  } catch (const Error& error) {
    put({{"end", error.message().spelled(flag_of)}});
  } catch (const std::bad_alloc&) {
    put({{"end", "out of memory"}});
  } catch (const std::exception& error) {
    put({{"end", error.what()}});
  }
  _exit(0);
}

class Child {
 public:
  explicit Child(const std::function<void(const TakeText& send)>& work) {
    std::fflush(nullptr);
    std::array<int, 2> ends{};
    id_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (id_ < 0) throw SystemError(fmt::format("cannot start a process: {}", std::strerror(errno)));
    if (id_ == 0) be_child(ends[1], work);
    close(ends[1]);
    pipe_ = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    close(pipe_);
    if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
  }

  Json next_line(double timeout_seconds) {
    while (unread_.find('\n') == std::string::npos) {
      pollfd readable{pipe_, POLLIN};
      const int ready = poll(&readable, 1, static_cast<int>(std::min(timeout_seconds * 1e3, 2e9)));
      if (ready == 0) throw DeviceError(fmt::format("no answer in {:g} s; see --timeout", timeout_seconds));
      if (ready < 0) continue;
      std::array<char, 4096> bytes{};
      const ssize_t count = read(pipe_, bytes.data(), bytes.size());
      if (count <= 0) throw DeviceError(cause_of_death());
      unread_.append(bytes.data(), count);
    }
    const std::size_t end = unread_.find('\n');
    Json line = Json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    return line;
  }

 private:
  std::string cause_of_death() {
    int status = 0;
    waitpid(std::exchange(id_, 0), &status, 0);
    return WIFSIGNALED(status)
               ? fmt::format("the process crashed: {}", strsignal(WTERMSIG(status)))
               : fmt::format("the driver ended the process with status {}", WEXITSTATUS(status));
  }

  pid_t id_ = 0;
  int pipe_ = -1;
  std::string unread_;
};

}  // namespace

void run_in_subprocess(const std::function<void(const TakeText& send)>& work, const TakeText& receive,
                       double timeout_seconds) {
  Child child(work);
  Json line = child.next_line(timeout_seconds);
  for (; line.contains("message"); line = child.next_line(timeout_seconds)) receive(line["message"]);
  const std::string end = line["end"];
  if (line.contains("bad_input")) throw InputError(end);
  if (!end.empty()) throw DeviceError(end);
}

}  // namespace equirun::cli
