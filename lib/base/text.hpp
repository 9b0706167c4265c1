// Numbers, tables and progress as text for people.
#pragma once

#include <equirun/host_context.hpp>
#include <optional>
#include <vector>

#include "lib/base/stopwatch.hpp"

namespace equirun {

/// Aligned columns. `alignment` has an 'l' or an 'r' for each.
std::string table_text(std::string_view alignment, const std::vector<std::vector<std::string>>& rows);

/// A path made printable, or "standard input".
std::string input_name(const std::string& path);
/// 1234567 as "1,234,567".
std::string grouped(std::uint64_t number);
/// To three significant digits, or to a whole number if that is finer.
std::string figure(double value);
/// Such as "1 row" or "1,200 rows".
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);
/// Such as "1.5 GiB".
std::string size_text(std::uint64_t bytes);
/// Such as "12 ms" or "3.41 s".
std::string duration_text(double seconds);

/// A bar with the time left.
class ProgressBar {
 public:
  /// The line to draw, or nothing if it is too soon for another.
  std::optional<std::string> line(const Progress& progress);

 private:
  std::string unit_;
  std::uint64_t first_done_ = 0;
  std::uint64_t last_done_ = 0;
  Stopwatch since_first_;
  Stopwatch since_drawn_;
};

}  // namespace equirun
