#include "lib/data/io/time_zone.hpp"

#include <cctz/time_zone.h>

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/data/io/time_text.hpp"

namespace equirun::io {
namespace {

using TimePoint = cctz::time_point<cctz::seconds>;

TimePoint to_point(std::int64_t time) {
  return TimePoint(cctz::seconds(time));
}

std::int64_t to_time(TimePoint point) {
  return point.time_since_epoch().count();
}

std::optional<int> fixed_offset(std::string_view name) {
  const std::string prefix = to_lower(name.substr(0, 3));
  if (prefix == "utc" || prefix == "gmt" || prefix == "z") {
    name.remove_prefix(prefix.size());
    if (name.empty()) return 0;
  }
  const std::optional<int> offset = take_offset(name);
  return name.empty() ? offset : std::nullopt;
}

/// cctz would also take any file's path, and "localtime", which differs from machine to machine.
bool is_database_name(std::string_view name) {
  const auto allowed = [](char c) {
    return is_alphanumeric(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  return !name.empty() && is_letter(name[0]) && name != "localtime" && std::ranges::all_of(name, allowed);
}

}  // namespace

struct TimeZone::Rules {
  std::string name;
  cctz::time_zone zone;
  std::optional<int> offset;  ///< If it is fixed.
};

TimeZone::TimeZone(const std::string& name) {
  Rules rules{.name = name, .offset = fixed_offset(name)};
  if (rules.offset) {
    rules.zone = cctz::fixed_time_zone(cctz::seconds(*rules.offset));
    rules.name = *rules.offset == 0 ? "UTC" : cctz::format("%Ez", TimePoint(), rules.zone);
  } else {
    require(
        is_database_name(name) && cctz::load_time_zone(name, &rules.zone),
        "the time zone {} is unknown; give UTC, an offset such as +08:00, or a name from the tzdata package "
        "such as Asia/Hong_Kong",
        excerpt(name));
  }
  rules_ = std::make_shared<const Rules>(std::move(rules));
}

const std::string& TimeZone::name() const {
  return rules_->name;
}

TimeZone::Instant TimeZone::from_clock(std::int64_t clock_seconds) const {
  if (rules_->offset) return {clock_seconds - *rules_->offset, true};
  const auto found = rules_->zone.lookup(cctz::civil_second() + clock_seconds);
  return {to_time(found.pre), found.kind == cctz::time_zone::civil_lookup::UNIQUE};
}

std::optional<std::int64_t> TimeZone::from_clock(std::int64_t clock_seconds,
                                                 std::string_view abbreviation) const {
  const auto found = rules_->zone.lookup(cctz::civil_second() + clock_seconds);
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) return std::nullopt;
  for (const TimePoint point : {found.pre, found.post}) {
    if (equal_ignoring_case(rules_->zone.lookup(point).abbr, abbreviation)) return to_time(point);
  }
  return std::nullopt;
}

std::optional<std::int64_t> TimeZone::parse_iso(std::string_view text) const {
  const std::optional<TimeText> parts = TimeMatcher().match(text);
  if (!parts || !parts->date.year_first || parts->date.two_digit_year || parts->named_month ||
      !parts->zone.empty())
    return std::nullopt;
  const std::int64_t clock = parts->date.start.day_first + parts->clock_seconds;
  return parts->offset_seconds ? clock - *parts->offset_seconds : from_clock(clock).time;
}

std::string TimeZone::format(std::int64_t time) const {
  return cctz::format("%E4Y-%m-%dT%H:%M:%S%Ez", to_point(time), rules_->zone);
}

std::int64_t TimeZone::start_of(TimeUnit unit, std::int64_t time, std::int64_t steps) const {
  const cctz::civil_second now = cctz::convert(to_point(time), rules_->zone);
  const auto when = [&](cctz::civil_second start) { return to_time(cctz::convert(start, rules_->zone)); };
  // Units up to an hour count elapsed time, so the hour repeated when summer time ends is two units.
  switch (unit) {
    case TimeUnit::second:
      return time + steps;
    case TimeUnit::minute:
      return time - now.second() + 60 * steps;
    case TimeUnit::hour:
      return time - now.second() - 60 * now.minute() + 3600 * steps;
    case TimeUnit::day:
      return when(cctz::civil_day(now) + steps);
    case TimeUnit::week:
      return when(cctz::prev_weekday(cctz::civil_day(now) + 1, cctz::weekday::monday) + 7 * steps);
    case TimeUnit::month:
      return when(cctz::civil_month(now) + steps);
    default:
      return when(cctz::civil_year(now) + steps);
  }
}

}  // namespace equirun::io
