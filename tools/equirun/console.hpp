#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/support/stopwatch.hpp"

namespace equirun::cli {

using Json = nlohmann::ordered_json;

/// Results go to standard output, and all else to standard error.
struct Console {
  bool json = false;
  bool quiet = false;

  void warn(std::string_view line) const;
};

/// Keeps a file from taking the number of a standard stream that is closed, and so getting its text. Makes a closed
/// pipe or a limit on size fail the write, and not end the process.
void guard_streams();

/// Writes to standard error. A failure there is no reason to give up the work.
void tell(std::string_view text);

void print_json(const Json& object);

/// Prints aligned columns. `alignment` has an 'l' or an 'r' for each.
void print_table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows);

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

/// A bar with the time left, drawn only on a terminal, and erased at the end.
class ProgressBar {
 public:
  ProgressBar(const Console& console, std::string unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// A `total` of 0 is unknown, and gives a plain count.
  void show(std::uint64_t done, std::uint64_t total, bool total_is_estimate);
  /// For a total that is known only by the `share` of it that is done, which is 0 if unknown.
  void show_share(std::uint64_t done, double share);
  void erase();

 private:
  bool enabled_;
  bool drawn_ = false;
  std::string unit_;
  std::optional<std::uint64_t> done_at_first_;
  Stopwatch since_first_step_;
  Stopwatch since_drawn_;
};

}  // namespace equirun::cli
