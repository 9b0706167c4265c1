#include "tools/equirun/study/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/study/measure.hpp"

namespace equirun::cli {

namespace {

/// Each line on the pipe is an object with a `message`, or a last one with the `end`, which is empty for success.
[[noreturn]] void be_child(int pipe, const std::function<void(const Messages& send)>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGINT, SIG_IGN);        // The parent answers that.
  dup2(STDERR_FILENO, STDOUT_FILENO);  // Some drivers chatter.
  std::FILE* out = fdopen(pipe, "w");
  const auto put = [&](const Json& line) {
    fmt::print(out, "{}\n", line.dump(-1, ' ', false, Json::error_handler_t::replace));
    std::fflush(out);
  };
  try {
    work([&](const Json& message) { put({{"message", message}}); });
    put({{"end", ""}});
  } catch (const InputError& error) {
    put({{"end", error.what()}, {"bad_input", true}});
  } catch (const std::bad_alloc&) {
    put({{"end", "out of memory"}});
  } catch (const std::exception& error) {
    put({{"end", error.what()}});
  }
  _exit(0);
}

class Child {
 public:
  explicit Child(const std::function<void(const Messages& send)>& work) {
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

  Json next_line(double patience_seconds) {
    while (unread_.find('\n') == std::string::npos) {
      pollfd readable{pipe_, POLLIN};
      const int ready = poll(&readable, 1, static_cast<int>(std::min(patience_seconds * 1e3, 2e9)));
      if (ready == 0) throw DeviceError(fmt::format("no answer in {:g} s; see --timeout", patience_seconds));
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

void run_apart(const std::function<void(const Messages& send)>& work, const Messages& receive,
               double patience_seconds) {
  Child child(work);
  Json line = child.next_line(patience_seconds);
  for (; line.contains("message"); line = child.next_line(patience_seconds)) receive(line["message"]);
  const std::string end = line["end"];
  if (line.contains("bad_input")) throw InputError(end);
  if (!end.empty()) throw DeviceError(end);
}

std::vector<bench::DeviceResult> list_apart(const DeviceChoice& choice, double patience_seconds) {
  require(choice.options.math == Math::exact,
          "a time counts only with the known digest, which '--math fast' gives up; time that with 'equirun "
          "compare'");
  std::vector<bench::DeviceResult> devices;
  run_apart(
      [&](const Messages& send) {
        for (const auto& [info, shape] : every_device(choice)) {
          DeviceOptions options = choice.options;
          if (shape) options.shape = shape;
          require(options.shape != Shape::cpu || info.has_cpu_shape, "{} ({}) runs the gpu shape only",
                  info.id, info.name);
          send(bench::to_json(bench::describe(info, options)));
        }
      },
      [&](const Json& device) { devices.push_back(bench::from_json<bench::DeviceResult>(device)); },
      patience_seconds);
  return devices;
}

DeviceOptions options_for(const bench::DeviceResult& device, DeviceOptions options) {
  options.shape = device.shape == "cpu" ? Shape::cpu : Shape::gpu;
  return options;
}

void add_patience_flag(const Flags& flags, double& seconds) {
  flags.section("Device").value(
      "--timeout", "SECONDS",
      fmt::format("A device that takes longer over one step has failed (default: {})",
                  default_patience_seconds),
      [&seconds](const std::string& word) {
        seconds = parse_real("--timeout", word);
        require(seconds > 0, "--timeout must be above 0, not {}", io::excerpt(word));
      });
}

}  // namespace equirun::cli
