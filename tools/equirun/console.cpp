#include "tools/equirun/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <utility>

#include "lib/io/diagnostics.hpp"
#include "lib/io/utf8.hpp"

namespace equirun::cli {

void Console::warn(std::string_view line) const {
  if (!quiet) tell(fmt::format("equirun: warning: {}\n", line));
}

void guard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Input and output are opened the wrong way round, so that using them still fails.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void tell(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_json(const Json& object) {
  // A file's name need not be UTF-8.
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], io::display_width(row[column]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - io::display_width(row[column]), ' ');
      line += (alignment[column] == 'r' ? padding + row[column] : row[column] + padding) + "  ";
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : io::printable(path);
}

std::string grouped(std::uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string figure(double value) {
  if (value >= 99.95 && value < 1e18) return grouped(std::llround(value));
  return fmt::format("{:.{}f}", value, value == 0 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3);
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", grouped(count), count == 1 ? one : many);
}

std::string size_text(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 0x1p30 ? fmt::format("{:.1f} MiB", size / 0x1p20) : fmt::format("{:.1f} GiB", size / 0x1p30);
}

std::string duration_text(double seconds) {
  if (seconds < 0.01) return fmt::format("{:.2f} ms", seconds * 1e3);
  return seconds < 1 ? fmt::format("{:.0f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

ProgressBar::ProgressBar(const Console& console, std::string unit)
    : enabled_(!console.quiet && isatty(STDERR_FILENO) != 0), unit_(std::move(unit)) {}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) tell("\r\x1b[K");
}

void ProgressBar::show_share(std::uint64_t done, double share) {
  show(done, share == 0 ? 0 : static_cast<std::uint64_t>(static_cast<double>(done) / share), true);
}

void ProgressBar::show(std::uint64_t done, std::uint64_t total, bool total_is_estimate) {
  // The first step's time would include compiling and loading.
  if (!done_at_first_) {
    done_at_first_ = done;
    since_first_step_.lap();
  }
  if (!enabled_ || done <= *done_at_first_ || since_drawn_.seconds() < 0.1) return;
  since_drawn_.lap();
  drawn_ = true;
  if (total == 0) return tell(fmt::format("\r{} {}s\x1b[K", grouped(done), unit_));
  total = std::max(done, total);
  constexpr std::size_t width = 30;
  const double step_seconds = since_first_step_.seconds() / static_cast<double>(done - *done_at_first_);
  const auto left = static_cast<std::uint64_t>(step_seconds * static_cast<double>(total - done) + 1);
  tell(fmt::format("\r[{:<{}}] {} {} of {}{}, {}:{:02} left\x1b[K", std::string(width * done / total, '#'),
                   width, unit_, done, total_is_estimate ? "about " : "", total, left / 60, left % 60));
}

}  // namespace equirun::cli
