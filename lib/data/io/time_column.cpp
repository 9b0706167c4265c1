#include "lib/data/io/time_column.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"

namespace equirun::io {
namespace {

constexpr std::array<std::string_view, 5> format_names{"auto", "dmy", "mdy", "ymd", "unix"};

bool is_missing_time(std::string_view value) {
  constexpr std::array<std::string_view, 11> words{"",    "-",   "?",    "na",   "n/a", "#n/a",
                                                   "nan", "nat", "null", "none", "\\n"};
  return value.size() <= 4 &&
         std::ranges::any_of(words, [&](std::string_view word) { return equal_ignoring_case(value, word); });
}

/// The zones that RFC 2822 names, in hours from UTC.
std::optional<int> north_american_offset(std::string_view abbreviation) {
  constexpr std::array<std::pair<std::string_view, int>, 8> zones{{{"edt", -4},
                                                                   {"est", -5},
                                                                   {"cdt", -5},
                                                                   {"cst", -6},
                                                                   {"mdt", -6},
                                                                   {"mst", -7},
                                                                   {"pdt", -7},
                                                                   {"pst", -8}}};
  for (const auto& [name, hours] : zones) {
    if (equal_ignoring_case(name, abbreviation)) return hours;
  }
  return std::nullopt;
}

/// Such as 2015, 20150224 or 20150224113552. As Unix times, these would lie before 1977 or after 2500.
bool is_compact_date(std::string_view value) {
  const std::size_t size = value.size();
  return (size == 4 || size == 8 || size == 12 || size == 14) &&
         (value.starts_with("19") || value.starts_with("20")) && std::ranges::all_of(value, is_digit);
}

/// A plain number, or one with a decimal comma or with thousands separators.
std::optional<double> parse_written_number(std::string_view value) {
  if (value.find(':') != std::string_view::npos) return std::nullopt;
  if (const std::optional<double> plain = parse_number(value)) return plain;
  const std::size_t mark = value.find_first_not_of("0123456789");
  if (mark == std::string_view::npos || std::string_view(",.' ").find(value[mark]) == std::string_view::npos)
    return std::nullopt;
  std::string digits(value);
  if (mark > 3 && value[mark] == ',') {
    digits[mark] = '.';
    return parse_number(digits);
  }
  for (std::size_t at = mark; at < value.size(); at += 4) {
    if (mark > 3 || value[at] != value[mark] || at + 4 > value.size()) return std::nullopt;
  }
  std::erase(digits, value[mark]);
  return digits.size() >= 9 ? parse_number(digits) : std::nullopt;
}

}  // namespace

TimeFormat time_format_named(std::string_view name) {
  const auto found = std::ranges::find(format_names, name);
  require(found != format_names.end(),
          OPTION("time_format") " {} is unknown; use auto, dmy, mdy, ymd or unix", excerpt(name));
  return static_cast<TimeFormat>(found - format_names.begin());
}

std::string_view name_of(TimeFormat format) {
  return format_names.at(static_cast<std::size_t>(format));
}

void OrderEvidence::add(const OrderEvidence& later) {
  if (!day_first) day_first = later.day_first;
  if (!month_first) month_first = later.month_first;
  if (!ambiguous) ambiguous = later.ambiguous;
  ambiguous_without_dots |= later.ambiguous_without_dots;
  if (day_first && month_first) {
    reject_at(month_first->place, "the time {} has the month first, but {} on line {} has the day first",
              excerpt(month_first->value), excerpt(day_first->value), day_first->place.line);
  }
}

TimeFormat OrderEvidence::conclude(Warnings& warnings) const {
  const TimeFormat shown = day_first     ? TimeFormat::day_first
                           : month_first ? TimeFormat::month_first
                                         : TimeFormat::detect;
  if (!ambiguous) return shown;
  const std::string value = excerpt(ambiguous->value);
  if (const auto& proof = day_first ? day_first : month_first) {
    warnings.add(ambiguous->place,
                 fmt::format("dates such as {} are read with the {} first, like {} on line {}", value,
                             day_first ? "day" : "month", excerpt(proof->value), proof->place.line));
    return shown;
  }
  if (ambiguous_without_dots) {
    reject_at(ambiguous->place,
              "the time {} may have the day or the month first; give " OPTION(
                  "time_format=dmy") " or " OPTION("time_format=mdy"),
              value);
  }
  warnings.add(
      ambiguous->place,
      fmt::format("dates such as {} are read with the day first; if not, give " OPTION("time_format=mdy"),
                  value));
  return TimeFormat::day_first;
}

void TimeParser::warn(std::string_view message) {
  // Only the first line is reported, so skipping repeats saves taking a lock for every value.
  if (std::exchange(last_warning_, message) != message) warnings_.add(place_, std::string(message), false);
}

TimeReadings TimeParser::parse(std::string_view value, Place place) {
  value_ = value = trim(value);
  place_ = place;
  if (is_missing_time(value)) {
    warnings_.add(place, "has no time, so no range of times will match the post");
    return {};
  }
  const bool is_date = format_ != TimeFormat::unix_seconds && is_compact_date(value);
  if (const std::optional<double> number = is_date ? std::nullopt : parse_written_number(value)) {
    const std::int64_t time = from_number(*number);
    return {time, time};
  }
  const std::optional<TimeText> text = matcher_.match(value);
  if (!text) reject_at(place, "{} is not a date or a time, such as 2015-02-24 11:35:52", excerpt(value));
  return from_text(*text);
}

std::int64_t TimeParser::from_number(double number) {
  if (format_ != TimeFormat::unix_seconds) {
    if (number >= 20'000 && number < 80'000) {  // From 1954 to 2119.
      constexpr double day_of_1970 = 25'569;
      warn("numbers such as 42059.5 are read as a spreadsheet's days; for seconds, give " OPTION(
          "time_format=unix"));
      return in_zone(std::llround((number - day_of_1970) * 86'400));
    }
    if (std::abs(number) < 1e8) {
      reject_at(place_,
                "{} is too small to be taken for a Unix time; if it is one, give " OPTION("time_format=unix"),
                excerpt(value_));
    }
    // Milli-, micro- and nanoseconds are told by size: 1e11 seconds would lie beyond the year 5000.
    for (int step = 0; step < 3 && std::abs(number) >= 1e11; ++step) number /= 1000;
  }
  if (std::abs(number) >= 1e11 || number < -6e10)
    reject_at(place_, "{} is too large for a Unix time", excerpt(value_));
  return static_cast<std::int64_t>(std::floor(number));
}

TimeReadings TimeParser::from_text(const TimeText& text) {
  if (text.date.two_digit_year) {
    warn(text.date.year_first
             ? "years of two digits are read as 1969 to 2068"
             : "years of two digits are read as 1969 to 2068, and as the date's last part; if they "
               "come first, give " OPTION("time_format=ymd"));
  }
  const auto instant = [&](std::int64_t day_start) {
    if (day_start == no_time) return no_time;
    const std::int64_t clock = day_start + text.clock_seconds;
    return text.offset_seconds ? clock - *text.offset_seconds : in_zone(clock, text.zone);
  };
  const auto [day_first, month_first] = text.date.start;
  const std::int64_t time = instant(day_first);
  if (day_first == month_first) return {time, time};
  return choose_order({time, instant(month_first)}, text.dotted);
}

/// Keeps both readings only if neither the format nor the date itself decides between them.
TimeReadings TimeParser::choose_order(TimeReadings both, bool dotted) {
  if (format_ == TimeFormat::day_first || format_ == TimeFormat::month_first) {
    const std::int64_t time = format_ == TimeFormat::day_first ? both.day_first : both.month_first;
    if (time != no_time) return {time, time};
    reject_at(place_, "the time {} does not fit {}", excerpt(value_),
              mention(fmt::format("time_format={}", name_of(format_))));
  }
  auto& example = both.month_first == no_time ? evidence_.day_first
                  : both.day_first == no_time ? evidence_.month_first
                                              : evidence_.ambiguous;
  if (!example) example = {place_, std::string(value_)};
  if (&example == &evidence_.ambiguous) {
    evidence_.ambiguous_without_dots |= !dotted;
    return both;
  }
  const std::int64_t time = std::max(both.day_first, both.month_first);
  return {time, time};
}

std::int64_t TimeParser::in_zone(std::int64_t clock_seconds, std::string_view abbreviation) {
  if (abbreviation.empty()) {
    const TimeZone::Instant instant = zone_.from_clock(clock_seconds);
    if (!instant.unique) warn("the clocks skipped or repeated this time; it is read as before their change");
    return instant.time;
  }
  if (const std::optional<std::int64_t> time = zone_.from_clock(clock_seconds, abbreviation)) return *time;
  const std::optional<int> hours = north_american_offset(abbreviation);
  if (!hours) {
    reject_at(place_, "the time {} has the unknown zone {}; give " OPTION("timezone") " a place that uses it",
              excerpt(value_), excerpt(abbreviation));
  }
  if (equal_ignoring_case(abbreviation, "cst"))
    warn("CST is read as North America's; for China's, give " OPTION("timezone=Asia/Shanghai"));
  return clock_seconds - 3600 * *hours;
}

}  // namespace equirun::io
