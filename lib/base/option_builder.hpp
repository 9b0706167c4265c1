// Declares options: each call gives one field its id, its help and its range. The default is the field's value.
#pragma once

#include <fmt/ranges.h>

#include <equirun/options.hpp>
#include <limits>
#include <optional>

#include "lib/base/require.hpp"

namespace equirun {

/// Each throws InputError, naming the option and the text.
std::uint64_t parse_whole(std::string_view id, const std::string& text, std::uint64_t most);
double parse_real(std::string_view id, const std::string& text);
/// In bytes, from text such as 4096, 512M or 1.5G.
std::uint64_t parse_size(std::string_view id, const std::string& text);

struct Range {
  static constexpr double unbounded = std::numeric_limits<double>::infinity();

  double least = -unbounded;
  double most = unbounded;
  bool excludes_least = false;
  bool excludes_most = false;

  static constexpr Range above(double least, double most = unbounded) { return {least, most, true}; }
  static constexpr Range between(double least, double most) { return {least, most, true, true}; }

  /// Throws InputError for a value outside, or NaN.
  void check(std::string_view id, double value) const;
};

class OptionBuilder {
 public:
  explicit OptionBuilder(std::string first_group) : group(std::move(first_group)) {}

  /// For an option that fits none of the kinds below. Unless the help states a default, the present value is added.
  Option& add(std::string id, std::string kind, std::string help, std::function<void(const std::string&)> set,
              std::function<std::string()> get, std::function<void()> check = {});

  void toggle(const char* id, bool& field, std::string help);
  void yes_or_no(const char* id, std::optional<bool>& field, std::string help);
  void text(const char* id, std::string kind, std::string& field, std::string help);
  /// A kind such as "A,B" lets commas separate the items.
  void texts(const char* id, const std::string& kind, std::vector<std::string>& field, std::string help);
  /// 0 stands for no limit.
  void size(const char* id, std::uint64_t& bytes, std::string help);

  /// `field` is a number, or an optional one.
  template <class Field>
  void number(const char* id, Field& field, std::string help, Range range = {}) {
    using Number = typename decltype(std::optional(field))::value_type;
    add(
        id, std::is_integral_v<Number> ? "N" : "X", std::move(help),
        [id, &field](const std::string& text) { field = parse<Number>(id, text); },
        [&field] { return std::optional(field).has_value() ? fmt::format("{}", *std::optional(field)) : ""; },
        [id, &field, range] {
          if (const std::optional value(field); value) range.check(id, static_cast<double>(*value));
        });
  }

  template <class Number>
  void numbers(const char* id, std::vector<Number>& field, std::string help, Range range = {}) {
    Option& option = add(
        id, std::is_integral_v<Number> ? "N[,N...]" : "X[,X...]", std::move(help),
        [id, &field](const std::string& text) { field.push_back(parse<Number>(id, text)); },
        [&field] { return fmt::format("{}", fmt::join(field, ",")); },
        [id, &field, range] {
          for (const Number value : field) range.check(id, static_cast<double>(value));
        });
    option.is_list = option.comma_separated = true;
  }

  /// `field` is an enumeration or a bool, or an optional one. `names` are those of its values, from `first` on.
  template <class Field>
  void choice(const char* id, Field& field, const std::vector<std::string>& names, std::string help,
              std::size_t first = 0) {
    using Value = typename decltype(std::optional(field))::value_type;
    add(
        id, fmt::format("{}", fmt::join(names, "|")), std::move(help),
        [=, &field](const std::string& text) {
          field = static_cast<Value>(first + index_of(id, names, text));
        },
        [=, &field] {
          const std::optional value(field);
          return value ? names.at(static_cast<std::size_t>(*value) - first) : "";
        });
  }

  /// Throws InputError, listing the names, if `text` is none of them.
  static std::size_t index_of(std::string_view id, const std::vector<std::string>& names,
                              const std::string& text);

  std::string group;  ///< Of the options that are added next.
  OptionList list;

 private:
  template <class Number>
  static Number parse(const char* id, const std::string& text) {
    if constexpr (std::is_integral_v<Number>) {
      return static_cast<Number>(parse_whole(id, text, std::numeric_limits<Number>::max()));
    } else {
      return parse_real(id, text);
    }
  }
};

/// Throws InputError if an option is outside its declared range.
template <class Options>
void validate_ranges(const Options& options) {
  options_of(const_cast<Options&>(options)).validate();  // validate() only reads, so no copy is needed.
}

}  // namespace equirun
