// Takes a written date and time apart. What the parts mean is for the caller to decide.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace equirun::io {

struct DateNumber {
  int value = 0;
  std::size_t digits = 0;
};

struct TimeText {
  std::array<DateNumber, 3> date;  ///< In the order written; a month's name counts as its number.
  std::size_t date_size = 0;
  std::optional<std::size_t> named_month;  ///< Its place in `date`.
  bool year_first = false;                 ///< The year has four digits, or is marked as in 19年.
  bool dotted = false;                     ///< As in 24.02.2015.

  std::optional<int> clock_seconds;   ///< After midnight.
  std::optional<int> offset_seconds;  ///< East of UTC.
  std::string_view zone;              ///< An abbreviation other than UTC's, such as PST.
};

/// Nothing if `text` holds anything else. Weekdays and fractions of a second are passed over.
std::optional<TimeText> scan_time(std::string_view text);

/// Removes +8, +08, +0800 or +08:00 from the front of `text`, and gives it in seconds.
std::optional<int> take_offset(std::string_view& text);

/// The seconds from the start of 1970 to the start of a day, on one clock. Nothing if there is no such day.
std::optional<std::int64_t> day_start(int year, int month, int day);

}  // namespace equirun::io
