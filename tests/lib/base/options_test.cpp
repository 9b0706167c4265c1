#include "lib/base/option_builder.hpp"
#include "tests/support/errors.hpp"

namespace equirun {

namespace {

enum class Color { red, green };

struct Settings {
  std::uint32_t count = 3;
  std::optional<double> share;
  Color color = Color::green;
  std::vector<std::string> names;
  std::uint64_t bytes = 0;
};

OptionList options_of(Settings& settings) {
  OptionBuilder add("All");
  add.number("count", settings.count, "How many", {1, 10});
  add.number("share", settings.share, "How much", Range::above(0, 1));
  add.choice("color", settings.color, {"red", "green"}, "Which");
  add.texts("names", "A,B", settings.names, "Who");
  add.size("bytes", settings.bytes, "How large (default: any)");
  return add.list;
}

}  // namespace

TEST_CASE("each interface spells the options of a message in its own way") {
  const InputError error(OPTION("min_df") " drops all; try " OPTION("format=a=b") ".");
  CHECK(std::string(error.what()) == "min_df drops all; try format=a=b.");
  const auto bracketed = [](std::string_view id, std::string_view value) {
    return fmt::format("<{}:{}>", id, value);
  };
  CHECK(error.message().spelled(bracketed) == "<min_df:> drops all; try <format:a=b>.");
  std::string heard;
  const Warn warn = [&](std::string_view line) { heard = line; };
  warn(OPTION("stem") " is unknown");
  CHECK(heard == "stem is unknown");
  CHECK(Message("a stray \1 stays").spelled(bracketed) == "a stray \1 stays");
}

TEST_CASE("a declaration gives an option's parsing, its default and its range") {
  Settings settings;
  OptionList list = options_of(settings);
  CHECK(list["count"].help.marked() == "How many (default: 3)");
  CHECK(list["share"].help.marked() == "How much");
  CHECK(list["color"].get() == "green");
  CHECK(list["names"].comma_separated);
  CHECK(list.without({"count", "names"}).all.size() == 3);

  for (const auto& [id, text] :
       {std::pair("count", "010"), {"share", "1"}, {"color", "red"}, {"names", "a"}, {"bytes", "1.5K"}})
    list[id].set(text);
  CHECK((settings.count == 10 && settings.share == 1 && settings.color == Color::red &&
         settings.bytes == 1536));
  CHECK_NOTHROW(validate_ranges(settings));

  CHECK_FAILS(InputError, "count takes a whole number", list["count"].set("-1"));
  CHECK_FAILS(InputError, "too large", list["count"].set("4294967296"));
  CHECK_FAILS(InputError, "color takes red|green", list["color"].set("blue"));
  CHECK_FAILS(InputError, "no option", list["colour"]);
  CHECK_FAILS(InputError, "count is 11; it must be from 1 to 10", validate_ranges(Settings{.count = 11}));
  CHECK_FAILS(InputError, "share is 0; it must be above 0 and at most 1",
              validate_ranges(Settings{.share = 0}));
  CHECK_FAILS(InputError, "share is nan",
              validate_ranges(Settings{.share = std::numeric_limits<double>::quiet_NaN()}));
}

}  // namespace equirun
