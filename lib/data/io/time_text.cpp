// cctz reads the date, by a table of patterns. It is lenient: a space in a pattern matches any white space or none,
// %Y takes any number of digits, and names follow the locale. So the date is first normalized to digits and slashes,
// which at most one pattern matches. The time of day is summed here: it differs from post to post, and a call of
// cctz for each would slow indexing by a tenth.
#include "lib/data/io/time_text.hpp"

#include <cctz/time_zone.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

using Words = std::initializer_list<std::string_view>;

struct DatePattern {
  std::string format;
  std::string month_first;  ///< The other order, if the date can be read both ways.
};

/// A month's name is M and its number. A year or a month alone stands for its start.
const std::vector<DatePattern>& date_patterns() {
  // clang-format off
  static const std::vector<DatePattern> patterns{
      {"%E4Y/%m/%d/"}, {"%E4Y/M%m/%d/"}, {"%d/%m/%E4Y/", "%m/%d/%E4Y/"}, {"%d/M%m/%E4Y/"}, {"M%m/%d/%E4Y/"},
      {"%y/%m/%d/"},   {"%y/M%m/%d/"},   {"%d/%m/%y/", "%m/%d/%y/"},     {"%d/M%m/%y/"},   {"M%m/%d/%y/"},
      {"%E4Y%m%d/"},   {"%E4Y/%d/M%m/"},
      {"%E4Y/"},       {"%E4Y/%m/"},     {"%E4Y/M%m/"}, {"%m/%E4Y/"}, {"M%m/%E4Y/"}};
  // clang-format on
  return patterns;
}

std::int64_t parse_as_utc(const std::string& format, const std::string& text) {
  cctz::time_point<cctz::seconds> point;
  return cctz::parse(format, text, cctz::utc_time_zone(), &point) ? point.time_since_epoch().count()
                                                                  : no_time;
}

/// The position, from 1, of the name that `word` spells or shortens to three letters or more; or 0.
std::size_t find_name(std::string_view word, Words names) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) {
    return word.size() >= 3 && equal_ignoring_case(name.substr(0, word.size()), word);
  });
  return found == names.end() ? 0 : static_cast<std::size_t>(found - names.begin()) + 1;
}

bool is_any(std::string_view word, Words words) {
  return std::ranges::any_of(words, [&](std::string_view known) { return equal_ignoring_case(word, known); });
}

bool take_any(std::string_view& text, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.empty() || text[0] != prefix[0] || !text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && is_digit(text[size])) ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

/// The value of a few digits, or 0 of none.
int value_of_digits(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

/// Splits a value such as "Tue, 24 Feb 2015 7:35 PM" into a normalized date, "24/M02/2015/", and the rest.
class TimeScanner {
 public:
  /// False if `text` holds something that cannot belong to a time.
  bool scan(std::string_view text) {
    for (rest_ = text; !rest_.empty();) {
      if (!(is_digit(rest_[0]) ? number() : is_letter(rest_[0]) ? word() : symbol())) return false;
    }
    if (clock_ && date_fields_ < 3) return false;
    time.clock_seconds = clock_.value_or(0);
    if (!afternoon_) return true;
    constexpr int noon = 12 * 3600;
    time.clock_seconds = time.clock_seconds % noon + (*afternoon_ ? noon : 0);
    return clock_ && (*afternoon_ || *clock_ < noon + 3600);
  }

  [[nodiscard]] std::string_view date() const { return {date_.data(), date_size_}; }

  TimeText time;
  bool year_marked = false;  ///< The first field is the year, as in 19年.

 private:
  bool number() {
    const std::string_view digits = take_digits(rest_);
    if (digits.size() > 1 && digits.size() % 2 == 1) return false;  // cctz would read 2015123 as 2015-12-03.
    if (date_fields_ >= 3 || (digits.size() <= 2 && rest_.starts_with(':'))) return clock(digits);
    if (date_size_ == 0) {
      year_marked = take_any(rest_, {"年", "년"});
      time.dotted = rest_.starts_with('.');
    }
    if (digits.size() < 12) return add_to_date(digits);
    return add_to_date(digits.substr(0, 8)) && clock(digits.substr(8));
  }

  bool add_to_date(std::string_view field) {
    if (date_size_ + field.size() >= date_.size()) return false;
    for (const char next : field) date_[date_size_++] = next;
    date_[date_size_++] = '/';
    date_fields_ += field.size() == 8 ? 3 : 1;
    date_end_ = rest_.data();
    return true;
  }

  /// `digits` are the hour, or all of 1935 or 193552.
  bool clock(std::string_view digits) {
    if (clock_ || digits.size() > 6) return false;
    std::array<int, 3> fields{};
    std::size_t count = 0;
    for (; 2 * count < digits.size(); ++count) fields[count] = value_of_digits(digits.substr(2 * count, 2));
    for (; count < fields.size(); ++count) {
      std::string_view after = rest_;
      if (!take_any(after, {":", "."})) {
        if (!take_any(after, {"時", "时", "點", "点", "시", "分", "분", "h"})) break;
        rest_ = after = trim(after);
      }
      const std::string_view field = take_digits(after);
      if (field.empty() || field.size() > 2) break;
      fields[count] = value_of_digits(field);
      rest_ = after;
    }
    if (count == fields.size() && digit_follows() && take_any(rest_, {".", ","})) take_digits(rest_);
    clock_ =
        3600 * fields[0] + 60 * fields[1] + std::min(fields[2], 59);  // A leap second stays in its minute.
    return *clock_ <= 24 * 3600 && fields[1] < 60 && fields[2] <= 60;
  }

  bool word() {
    if (take_any(rest_, {"a.m.", "A.M."})) return half_day(false);
    if (take_any(rest_, {"p.m.", "P.M."})) return half_day(true);
    const std::string_view word(rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), is_letter));
    rest_.remove_prefix(word.size());
    if (is_any(word, {"t", "at", "of", "st", "nd", "rd", "th"})) return true;
    if (is_any(word, {"am", "pm"})) return half_day(to_lower(word[0]) == 'p');
    if (is_any(word, {"z", "ut", "utc", "gmt"})) {
      time.offset_seconds = time.offset_seconds.value_or(0);
      return true;
    }
    if (find_name(word, {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) > 0)
      return true;
    if (const std::size_t month =
            find_name(word, {"january", "february", "march", "april", "may", "june", "july", "august",
                             "september", "october", "november", "december"})) {
      time.named_month = true;
      const std::array field{'M', static_cast<char>('0' + month / 10), static_cast<char>('0' + month % 10)};
      return add_to_date({field.data(), field.size()});
    }
    if (!clock_ || !time.zone.empty()) return false;
    time.zone = word;
    return true;
  }

  bool symbol() {
    const char next = rest_[0];
    const bool is_sign = next == '+' || (next == '-' && rest_.data() != date_end_);
    if (is_sign && clock_ && digit_follows()) {
      if (time.offset_seconds.value_or(0) != 0) return false;
      time.offset_seconds = take_offset(rest_);
      return time.offset_seconds.has_value();
    }
    if (is_ascii(next)) {
      // Brackets after an offset only name its zone.
      const bool names_zone = (next == '(' || next == '[') && time.offset_seconds;
      rest_.remove_prefix(names_zone ? rest_.size() : 1);
      return names_zone || is_space(next) || std::string_view("-/,.:_'").find(next) != std::string_view::npos;
    }
    if (take_any(rest_, {"上午", "早上", "凌晨", "午前", "오전"})) return half_day(false);
    if (take_any(rest_, {"下午", "晚上", "午後", "오후"})) return half_day(true);
    if (take_any(rest_, {"星期", "週", "周"}))
      return take_any(rest_, {"一", "二", "三", "四", "五", "六", "日", "天"});
    return take_any(rest_, {"年", "년", "月", "월", "日", "號", "号", "일", "分", "분", "秒", "초", "\u00a0",
                            "\u202f", "\u3000", "\u00b7"});
  }

  bool half_day(bool afternoon) {
    afternoon_ = afternoon;
    return true;
  }

  [[nodiscard]] bool digit_follows() const { return rest_.size() > 1 && is_digit(rest_[1]); }

  std::string_view rest_;
  std::array<char, 15> date_{};
  std::size_t date_size_ = 0;
  int date_fields_ = 0;
  const char* date_end_ = nullptr;  ///< A dash here joins the date's fields, and is not an offset's sign.
  std::optional<int> clock_;
  std::optional<bool> afternoon_;
};

}  // namespace

std::optional<TimeText> TimeMatcher::match(std::string_view text) {
  TimeScanner scanner;
  if (!scanner.scan(text)) return std::nullopt;
  const bool year_first = year_first_ || scanner.year_marked;
  if (scanner.date() != last_text_ || year_first != last_year_first_) {
    last_text_ = scanner.date();
    last_year_first_ = year_first;
    last_date_ = match_date(last_text_, year_first);
  }
  if (!last_date_) return std::nullopt;
  scanner.time.date = *last_date_;
  return scanner.time;
}

std::optional<WrittenDate> TimeMatcher::match_date(const std::string& text, bool year_first) {
  const std::vector<DatePattern>& patterns = date_patterns();
  for (std::size_t tried = 0; tried < patterns.size();
       ++tried, last_pattern_ = (last_pattern_ + 1) % patterns.size()) {
    const auto& [format, month_first] = patterns[last_pattern_];
    WrittenDate date{.year_first = format.starts_with("%E4Y") || format.starts_with("%y"),
                     .two_digit_year = format.starts_with("%y") || format.ends_with("%y/")};
    if (date.two_digit_year) {
      // %y would also take one digit, and so read the version number 1.2.3.
      const bool one_digit = text.size() < 3 || text[date.year_first ? 1 : text.size() - 3] == '/';
      if (one_digit || date.year_first != year_first) continue;
    }
    date.start.day_first = parse_as_utc(format, text);
    date.start.month_first = month_first.empty() ? date.start.day_first : parse_as_utc(month_first, text);
    if (date.start.day_first != no_time || date.start.month_first != no_time) return date;
  }
  return std::nullopt;
}

std::optional<int> take_offset(std::string_view& text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (!take_any(text, {"+", "-"})) return std::nullopt;
  std::string_view hours = take_digits(text);
  std::string_view minutes = "00";
  if (hours.size() > 2) {
    minutes = hours.substr(hours.size() - 2);
    hours.remove_suffix(2);
  } else if (take_any(text, {":"})) {
    minutes = take_digits(text);
  }
  if (hours.empty() || hours.size() > 2 || minutes.size() != 2 || value_of_digits(hours) > 23 ||
      minutes > "59")
    return std::nullopt;
  return sign * (3600 * value_of_digits(hours) + 60 * value_of_digits(minutes));
}

}  // namespace equirun::io
