#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/number.hpp"
#include "lib/base/option_builder.hpp"

namespace equirun {

std::uint64_t parse_whole(std::string_view id, const std::string& text, std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  require(error != std::errc::invalid_argument && end == text.data() + text.size(),
          "{} takes a whole number without a sign, not {}", mention(id), io::excerpt(text));
  require(error == std::errc{} && value <= most, "{} is {}, which is too large", mention(id),
          io::excerpt(text));
  return value;
}

double parse_real(std::string_view id, const std::string& text) {
  const std::optional<double> value = io::parse_number(text);
  require(value.has_value(), "{} takes a number such as 0.1, not {}", mention(id), io::excerpt(text));
  return *value;
}

std::uint64_t parse_size(std::string_view id, const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = io::to_lower(text.substr(digits));
  const std::optional<double> value = io::parse_number(text.substr(0, digits));
  int exponent = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const double bytes = std::ldexp(value.value_or(0), exponent);
    if ((unit == prefix || unit == prefix + "b" || unit == prefix + "ib") && bytes >= 1 && bytes < 0x1p63) {
      return static_cast<std::uint64_t>(bytes);
    }
    exponent += 10;
  }
  reject("{} takes a size such as 512M or 8G, not {}", mention(id), io::excerpt(text));
}

void Range::check(std::string_view id, double value) const {
  if ((excludes_least ? value > least : value >= least) && (excludes_most ? value < most : value <= most))
    return;
  std::string allowed = fmt::format("{} {}", excludes_least ? "above" : "at least", least);
  if (most != unbounded) allowed += fmt::format(" and {} {}", excludes_most ? "below" : "at most", most);
  if (most != unbounded && !excludes_least && !excludes_most)
    allowed = fmt::format("from {} to {}", least, most);
  reject("{} is {}; it must be {}", mention(id), value, allowed);
}

Option& OptionList::operator[](std::string_view id) {
  const auto found = std::ranges::find(all, id, &Option::id);
  require(found != all.end(), "there is no option {}", io::excerpt(id));
  return *found;
}

OptionList OptionList::only(std::initializer_list<std::string_view> ids) {
  OptionList chosen;
  for (const std::string_view id : ids) chosen.all.push_back((*this)[id]);
  return chosen;
}

OptionList OptionList::without(std::initializer_list<std::string_view> ids) {
  OptionList rest = *this;
  for (const std::string_view id : ids) rest.all.erase(rest.all.begin() + (&rest[id] - rest.all.data()));
  return rest;
}

void OptionList::validate() const {
  for (const Option& option : all) {
    if (option.check) option.check();
  }
}

Option& OptionBuilder::add(std::string id, std::string kind, std::string help,
                           std::function<void(const std::string&)> set, std::function<std::string()> get,
                           std::function<void()> check) {
  if (!kind.empty() && help.find("(default") == std::string::npos && !get().empty())
    help += fmt::format(" (default: {})", get());
  list.all.push_back({.id = std::move(id),
                      .group = group,
                      .kind = std::move(kind),
                      .help = std::move(help),
                      .set = std::move(set),
                      .get = std::move(get),
                      .check = std::move(check)});
  return list.all.back();
}

std::size_t OptionBuilder::index_of(std::string_view id, const std::vector<std::string>& names,
                                    const std::string& text) {
  const auto found = std::ranges::find(names, text);
  require(found != names.end(), "{} takes {}, not {}", mention(id), fmt::join(names, "|"), io::excerpt(text));
  return found - names.begin();
}

void OptionBuilder::toggle(const char* id, bool& field, std::string help) {
  add(
      id, "", std::move(help),
      [id, &field](const std::string& text) {
        field = index_of(id, {"yes", "no"}, text) == 0;
      },
      [&field] { return field ? "yes" : "no"; });
}

void OptionBuilder::yes_or_no(const char* id, std::optional<bool>& field, std::string help) {
  add(
      id, "yes|no", std::move(help),
      [id, &field](const std::string& text) {
        field = index_of(id, {"yes", "no"}, text) == 0;
      },
      [&field] { return !field   ? ""
                        : *field ? "yes"
                                 : "no"; });
}

void OptionBuilder::text(const char* id, std::string kind, std::string& field, std::string help) {
  const auto set = [id, &field](const std::string& text) {
    require(!text.empty(), "{} is empty", mention(id));  // As from a shell variable that was not set.
    field = text;
  };
  add(id, std::move(kind), std::move(help), set, [&field] { return field; });
}

void OptionBuilder::texts(const char* id, const std::string& kind, std::vector<std::string>& field,
                          std::string help) {
  Option& option = add(
      id, kind, std::move(help), [&field](const std::string& text) { field.push_back(text); },
      [&field] { return fmt::format("{}", fmt::join(field, ",")); });
  option.is_list = true;
  option.comma_separated = kind.find(',') != std::string::npos;
}

void OptionBuilder::size(const char* id, std::uint64_t& bytes, std::string help) {
  add(
      id, "SIZE", std::move(help), [id, &bytes](const std::string& text) { bytes = parse_size(id, text); },
      [&bytes] { return bytes == 0 ? "" : std::to_string(bytes); });
}

}  // namespace equirun
