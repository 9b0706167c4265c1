#include "lib/data/io/time_text.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                   "friday", "saturday", "sunday"};

/// The name that `word` is, or of which it is the first three letters or more.
std::optional<int> find_name(std::span<const std::string_view> names, std::string_view word) {
  for (std::size_t index = 0; index < names.size() && word.size() >= 3; ++index) {
    if (equal_ignoring_case(names[index].substr(0, word.size()), word)) return static_cast<int>(index);
  }
  return std::nullopt;
}

bool is_any(std::string_view word, Words words) {
  return std::any_of(words.begin(), words.end(),
                     [&](auto known) { return equal_ignoring_case(word, known); });
}

bool take_any(std::string_view& text, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.empty() || text[0] != prefix[0] || !text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

/// The value stops growing at nine digits.
DateNumber take_number(std::string_view& text) {
  DateNumber number;
  for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1)) {
    if (++number.digits <= 9) number.value = 10 * number.value + (text[0] - '0');
  }
  return number;
}

bool has_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && is_digit(text[at]);
}

/// Each step consumes an item, and returns false if it cannot belong to a time.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::optional<TimeText> scan() {
    while (!rest_.empty()) {
      const char next = rest_[0];
      if (!(is_digit(next) ? number() : is_letter(next) ? word() : is_ascii(next) ? symbol() : cjk_word()))
        return std::nullopt;
    }
    if (afternoon_.has_value()) {
      constexpr int noon = 12 * 3600;
      const int clock = time_.clock_seconds.value_or(-1);
      if (clock < 0 || (clock >= noon + 3600 && !*afternoon_)) return std::nullopt;
      time_.clock_seconds = clock % noon + (*afternoon_ ? noon : 0);
    }
    return time_.date_size > 0 ? std::optional(time_) : std::nullopt;
  }

 private:
  bool add_to_date(DateNumber number) {
    if (time_.date_size == time_.date.size() || number.digits == 3 || number.digits > 4) return false;
    if (time_.date_size == 0 && number.digits == 4) time_.year_first = true;
    time_.date[time_.date_size++] = number;
    date_end_ = rest_.data();
    return true;
  }

  bool number() {
    const DateNumber number = take_number(rest_);
    if (number.digits == 8 && time_.date_size == 0) {
      return add_to_date({number.value / 10000, 4}) && add_to_date({number.value / 100 % 100, 2}) &&
             add_to_date({number.value % 100, 2});
    }
    const bool before_colon = number.digits <= 2 && rest_.starts_with(':');
    if (before_colon || time_.date_size == time_.date.size()) return clock(number);
    if (take_any(rest_, {"年", "년"})) time_.year_first = time_.date_size == 0;
    if (time_.date_size == 0 && rest_.starts_with('.')) time_.dotted = true;
    return add_to_date(number);
  }

  bool clock(DateNumber first) {
    if (time_.clock_seconds || (first.digits > 2 && first.digits != 4 && first.digits != 6)) return false;
    std::array<int, 3> parts{first.value, 0, 0};
    std::size_t count = first.digits > 2 ? first.digits / 2 : 1;
    for (std::size_t part = count - 1; part > 0; --part) {
      parts[part] = parts[0] % 100;
      parts[0] /= 100;
    }
    for (; count < parts.size(); ++count) {
      std::string_view after = rest_;
      if (!take_any(after, {":", "."})) {
        if (!take_any(after, {"時", "时", "點", "点", "시", "分", "분", "h"})) break;
        rest_ = after = trim(after);
      }
      const DateNumber part = take_number(after);
      if (part.digits == 0 || part.digits > 2) break;
      parts[count] = part.value;
      rest_ = after;
    }
    if (count == parts.size() && has_digit_at(rest_, 1) && take_any(rest_, {".", ","})) take_number(rest_);
    // A leap second stays in its minute.
    const int seconds = 3600 * parts[0] + 60 * parts[1] + std::min(parts[2], 59);
    time_.clock_seconds = seconds;
    return seconds <= 24 * 3600 && parts[1] < 60 && parts[2] <= 60;
  }

  bool word() {
    if (take_any(rest_, {"a.m.", "A.M."})) return half_day(false);
    if (take_any(rest_, {"p.m.", "P.M."})) return half_day(true);
    const std::string_view word(rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), is_letter));
    rest_.remove_prefix(word.size());
    if (is_any(word, {"t", "at", "of", "st", "nd", "rd", "th"})) return true;
    if (is_any(word, {"z", "ut", "utc", "gmt"})) {
      time_.offset_seconds = time_.offset_seconds.value_or(0);
      return true;
    }
    if (is_any(word, {"am", "pm"})) return half_day(to_lower(word[0]) == 'p');
    if (const std::optional<int> month = find_name(months, word)) {
      if (time_.named_month) return false;
      time_.named_month = time_.date_size;
      return add_to_date({*month + 1, 2});
    }
    if (find_name(weekdays, word)) return true;
    if (!time_.clock_seconds || !time_.zone.empty()) return false;
    time_.zone = word;
    return true;
  }

  bool half_day(bool afternoon) {
    afternoon_ = afternoon;
    return true;
  }

  bool symbol() {
    const char next = rest_[0];
    const bool signs = next == '+' || (next == '-' && rest_.data() != date_end_);
    if (signs && time_.clock_seconds && has_digit_at(rest_, 1)) {
      if (time_.offset_seconds.value_or(0) != 0) return false;
      time_.offset_seconds = take_offset(rest_);
      return time_.offset_seconds.has_value();
    }
    // What follows an offset in brackets only names its zone.
    if ((next == '(' || next == '[') && time_.offset_seconds) {
      rest_ = {};
      return true;
    }
    rest_.remove_prefix(1);
    return is_space(next) || std::string_view(",./-:_'").find(next) != std::string_view::npos;
  }

  bool cjk_word() {
    if (take_any(rest_, {"上午", "早上", "凌晨", "午前", "오전"})) return half_day(false);
    if (take_any(rest_, {"下午", "晚上", "午後", "오후"})) return half_day(true);
    if (take_any(rest_, {"星期", "週", "周"}))
      return take_any(rest_, {"一", "二", "三", "四", "五", "六", "日", "天"});
    return take_any(rest_, {"月", "월", "日", "號", "号", "일", "分", "분", "秒", "초", "\u00a0", "\u202f",
                            "\u3000", "\u00b7"});
  }

  std::string_view rest_;
  TimeText time_;
  std::optional<bool> afternoon_;
  const char* date_end_ = nullptr;  ///< A dash here joins the date's parts, and is no offset's sign.
};

}  // namespace

std::optional<TimeText> scan_time(std::string_view text) {
  return Scanner(text).scan();
}

std::optional<int> take_offset(std::string_view& text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (!take_any(text, {"+", "-"})) return std::nullopt;
  const DateNumber number = take_number(text);
  const bool joined = number.digits > 2;
  const int hours = joined ? number.value / 100 : number.value;
  const DateNumber minutes =
      !joined && take_any(text, {":"}) ? take_number(text) : DateNumber{joined ? number.value % 100 : 0, 2};
  if (number.digits == 0 || number.digits > 4 || minutes.digits != 2 || hours > 23 || minutes.value > 59)
    return std::nullopt;
  return sign * (3600 * hours + 60 * minutes.value);
}

std::optional<std::int64_t> day_start(int year, int month, int day) {
  if (month > 12 || day > 31) return std::nullopt;  // The calendar's types keep only a byte of each.
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count();
}

}  // namespace equirun::io
