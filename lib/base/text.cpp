#include "lib/base/text.hpp"

#include <algorithm>
#include <cmath>

#include "lib/base/diagnostics.hpp"
#include "lib/base/utf8.hpp"

namespace equirun {

std::string table_text(std::string_view alignment, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], io::display_width(row[column]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - io::display_width(row[column]), ' ');
      line += (alignment[column] == 'r' ? padding + row[column] : row[column] + padding) + "  ";
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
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

std::optional<std::string> ProgressBar::line(const Progress& progress) {
  const auto [unit, done, given_total, estimated] = progress;
  // Timing starts after a stage's first step, which includes compiling and loading.
  if (unit != unit_ || done < last_done_) {
    unit_ = unit;
    first_done_ = done;
    since_first_.lap();
  }
  last_done_ = done;
  if (done == first_done_ || since_drawn_.seconds() < 0.1) return std::nullopt;
  since_drawn_.lap();
  if (given_total == 0) return fmt::format("{} {}s", grouped(done), unit);

  constexpr std::size_t width = 30;
  const std::uint64_t total = std::max(done, given_total);
  const double step_seconds = since_first_.seconds() / static_cast<double>(done - first_done_);
  const auto left = static_cast<std::uint64_t>(step_seconds * static_cast<double>(total - done) + 1);
  return fmt::format("[{:<{}}] {} {} of {}{}, {}:{:02} left", std::string(width * done / total, '#'), width,
                     unit, done, estimated ? "about " : "", total, left / 60, left % 60);
}

}  // namespace equirun
