// Reads a column of times as people save them. See docs/index.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/time_zone.hpp"

namespace equirun::io {

struct TimeText;

enum class TimeFormat { detect, day_first, month_first, year_first, unix_seconds };

/// From a value of --time-format. Throws InputError.
TimeFormat time_format_named(std::string_view name);
std::string_view name_of(TimeFormat format);

inline constexpr std::int64_t no_time = INT64_MIN;

/// A value in Unix seconds, read both ways. They differ only for a date such as 01/02/2024.
struct TimeReadings {
  std::int64_t day_first = no_time;
  std::int64_t month_first = no_time;
};

/// What the dates so far show of the order of day and month: the first of each kind.
struct OrderEvidence {
  struct Sighting {
    Place place;
    std::string value;
  };
  std::optional<Sighting> day_first;
  std::optional<Sighting> month_first;
  std::optional<Sighting> ambiguous;
  bool ambiguous_without_dots = false;

  /// Throws InputError if the dates contradict each other.
  void add(const OrderEvidence& later);
  /// `detect` if no date showed or needed an order. Throws InputError if one was needed and none shown.
  [[nodiscard]] TimeFormat conclude(Warnings& warnings) const;
};

/// Reads the values of one batch, on one thread. Whatever it assumes gets a warning.
class TimeParser {
 public:
  TimeParser(const TimeZone& zone, TimeFormat format, Warnings& warnings)
      : zone_(zone), format_(format), warnings_(warnings) {}

  /// Throws InputError unless `value` is a time or says that there is none.
  TimeReadings parse(std::string_view value, Place place);
  [[nodiscard]] const OrderEvidence& evidence() const { return evidence_; }

 private:
  std::int64_t from_number(double number);
  TimeReadings from_text(const TimeText& text);
  TimeReadings in_either_order(const TimeText& text);
  std::int64_t resolve(const TimeText& text, std::size_t year, std::size_t month, std::size_t day);
  std::int64_t in_zone(std::int64_t clock_seconds, std::string_view abbreviation = {});
  void warn(std::string_view message);

  const TimeZone& zone_;
  TimeFormat format_;
  Warnings& warnings_;
  OrderEvidence evidence_;
  std::string_view value_;
  Place place_;
  std::string_view last_warning_;
};

}  // namespace equirun::io
