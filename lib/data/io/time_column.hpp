// Reads a column of times as people save them. See docs/index.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/time_text.hpp"
#include "lib/data/io/time_zone.hpp"

namespace equirun::io {

enum class TimeFormat { detect, day_first, month_first, year_first, unix_seconds };

/// From a value of the option time_format. Throws InputError.
TimeFormat time_format_named(std::string_view name);
std::string_view name_of(TimeFormat format);

/// Evidence for the order of day and month in a column: the first date of each kind.
struct OrderEvidence {
  struct Example {
    Place place;
    std::string value;
  };
  std::optional<Example> day_first;
  std::optional<Example> month_first;
  std::optional<Example> ambiguous;
  bool ambiguous_without_dots = false;

  /// Throws InputError if the dates contradict each other.
  void add(const OrderEvidence& later);
  /// The column's order, or `detect` if no date depends on one. Throws InputError if it stays ambiguous.
  [[nodiscard]] TimeFormat conclude(Warnings& warnings) const;
};

/// Reads the values of one batch, on one thread. Whatever it assumes gets a warning.
class TimeParser {
 public:
  TimeParser(const TimeZone& zone, TimeFormat format, Warnings& warnings)
      : zone_(zone), format_(format), warnings_(warnings), matcher_(format == TimeFormat::year_first) {}

  /// In Unix seconds, or no_time for a missing value such as NA. Throws InputError for anything else.
  TimeReadings parse(std::string_view value, Place place);
  [[nodiscard]] const OrderEvidence& evidence() const { return evidence_; }

 private:
  std::int64_t from_number(double number);
  TimeReadings from_text(const TimeText& text);
  TimeReadings choose_order(TimeReadings both, bool dotted);
  std::int64_t in_zone(std::int64_t clock_seconds, std::string_view abbreviation = {});
  void warn(std::string_view message);

  const TimeZone& zone_;
  TimeFormat format_;
  Warnings& warnings_;
  TimeMatcher matcher_;
  OrderEvidence evidence_;
  std::string_view value_;
  Place place_;
  std::string_view last_warning_;
};

}  // namespace equirun::io
