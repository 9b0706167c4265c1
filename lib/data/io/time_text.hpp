// Parses a written date and time. Applying a zone, and choosing the order of day and month, are left to the caller.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace equirun::io {

inline constexpr std::int64_t no_time = INT64_MIN;

/// A time in seconds since 1970, read in both orders. They differ only for a date such as 01/02/2024.
struct TimeReadings {
  std::int64_t day_first = no_time;
  std::int64_t month_first = no_time;
};

struct WrittenDate {
  TimeReadings start;  ///< As if in UTC. An order that gives no valid date has no_time.
  bool year_first = false;
  bool two_digit_year = false;
};

struct TimeText {
  WrittenDate date;
  int clock_seconds = 0;              ///< After midnight.
  std::optional<int> offset_seconds;  ///< East of UTC.
  std::string_view zone;              ///< An abbreviation other than UTC's, such as PST.
  bool named_month = false;
  bool dotted = false;  ///< As in 24.02.2015.
};

/// Remembers the last date and its pattern, since the next is usually alike. That affects only the speed.
class TimeMatcher {
 public:
  /// With `year_first`, the year of 24/02/15 is 2024.
  explicit TimeMatcher(bool year_first = false) : year_first_(year_first) {}

  /// Nothing if `text` is not a valid time. Weekdays and fractions of a second are ignored.
  std::optional<TimeText> match(std::string_view text);

 private:
  std::optional<WrittenDate> match_date(const std::string& text, bool year_first);

  bool year_first_;
  std::string last_text_;
  bool last_year_first_ = false;
  std::optional<WrittenDate> last_date_;
  std::size_t last_pattern_ = 0;
};

/// Removes +8, +08, +0800 or +08:00 from the front of `text`, and gives it in seconds.
std::optional<int> take_offset(std::string_view& text);

}  // namespace equirun::io
