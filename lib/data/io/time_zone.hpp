#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace equirun::io {

enum class TimeUnit { second, minute, hour, day, week, month, year };

/// Converts between Unix seconds and the local time of one place.
class TimeZone {
 public:
  /// `name` is UTC, an offset such as +08:00, or a name such as Asia/Hong_Kong. Throws InputError.
  explicit TimeZone(const std::string& name = "UTC");

  /// ISO 8601, from a year alone down to seconds. Without an offset of its own, it is this zone's.
  [[nodiscard]] std::optional<std::int64_t> parse_iso(std::string_view text) const;
  /// ISO 8601, with this zone's offset.
  [[nodiscard]] std::string format(std::int64_t time) const;
  /// The start of the unit that lies `steps` after the one that holds `time`. Weeks start on Monday.
  [[nodiscard]] std::int64_t start_of(TimeUnit unit, std::int64_t time, std::int64_t steps = 0) const;

  struct Instant {
    std::int64_t time;
    bool
        unique;  ///< If not, a clock change skipped or repeated it, and the offset before the change is used.
  };
  /// `clock_seconds` is a local time, counted from the start of 1970.
  [[nodiscard]] Instant from_clock(std::int64_t clock_seconds) const;
  /// The same for a local time with an abbreviation such as PST. Nothing unless the zone used it then.
  [[nodiscard]] std::optional<std::int64_t> from_clock(std::int64_t clock_seconds,
                                                       std::string_view abbreviation) const;
  /// The name as given; a fixed offset is spelled as UTC or like +08:00.
  [[nodiscard]] const std::string& name() const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace equirun::io
