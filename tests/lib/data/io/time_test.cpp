#include "lib/data/io/time_column.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {
namespace {

using io::TimeFormat;
using io::TimeUnit;

/// A lone value of a column, in ISO 8601, followed by any warnings.
std::string read(std::string_view value, TimeFormat format = TimeFormat::detect,
                 const std::string& zone_name = "UTC") {
  const io::TimeZone zone(zone_name);
  io::Warnings warnings;
  io::TimeParser parser(zone, format, warnings);
  const std::int64_t time = parser.parse(value, {"posts", 7}).day_first;
  static_cast<void>(parser.evidence().conclude(warnings));
  std::string result = time == io::no_time ? "none" : zone.format(time);
  warnings.report([&](const std::string& line) { result.append("; ").append(line); });
  return result;
}

TEST_CASE("one instant is read from every way of writing it") {
  for (const char* value : {"2015-02-24T19:35:52Z",
                            "2015-02-24 19:35:52",
                            " 2015-02-24t19:35:52.999z ",
                            "2015-02-24 11:35:52 -0800",
                            "2015-02-24T11:35:52,5-08:00",
                            "2015-02-25 01:05:52+05:30",
                            "2015-02-25 03:35:52+08",
                            "20150224T193552Z",
                            "20150224193552",
                            "2015-02-24 19:35:52 UTC",
                            "2015-02-25T03:35:52+08:00[Asia/Hong_Kong]",
                            "2015-02-25 03:35:52 +0800 CST",
                            "1424806552",
                            "1424806552.75",
                            "1424806552000",
                            "1424806552000000",
                            "1424806552000000000",
                            "1,424,806,552",
                            "1424806552,0",
                            "Tue, 24 Feb 2015 11:35:52 -0800",
                            "24 Feb 2015 14:35:52 EST",
                            "Tue Feb 24 19:35:52 +0000 2015",
                            "Tue Feb 24 19:35:52 2015",
                            "Tue Feb 24 2015 11:35:52 GMT-0800 (Pacific Standard Time)",
                            "24/Feb/2015:11:35:52 -0800",
                            "February 24th, 2015 at 7:35:52 p.m.",
                            "7:35:52\u202fPM - 24 Feb 2015",
                            "19:35:52 24-02-2015",
                            "2/24/2015 7:35:52 PM",
                            "24/02/2015 19:35:52",
                            "24.02.2015, 19.35.52",
                            "2015/2/24 19:35:52",
                            "2015-02-24-19.35.52.000000",
                            "2015-02-25 03:35:52 GMT+8",
                            "Tuesday, Feb. 24, 2015 19:35:52",
                            "2015. 2. 24. 오후 7:35:52",
                            "2015-Feb-24 19:35:52",
                            "2015年2月24日 19:35:52",
                            "2015年02月24日 星期二 下午7時35分52秒",
                            "2015/2/24 下午 07:35:52",
                            "2015년 2월 24일 오후 7시 35분 52초"}) {
    CAPTURE(value);
    CHECK(read(value) == "2015-02-24T19:35:52+00:00");
  }
  for (const char* value : {"2019-02-01", "20190201", "2019年2月1日", "1 February 2019 12am", "2019-02",
                            "Feb 2019", "2019-01-31 24:00"})
    CHECK(read(value) == "2019-02-01T00:00:00+00:00");
  CHECK(read("3/3/2019 12:05 PM") == "2019-03-03T12:05:00+00:00");
  CHECK(read("2016-12-31T23:59:60Z") == "2016-12-31T23:59:59+00:00");
  CHECK(read("31 Dec 1959 12:30 am") == "1959-12-31T00:30:00+00:00");
  CHECK(read("-300000000.5") == "1960-06-29T18:39:59+00:00");
}

TEST_CASE("a time does not depend on the one before it") {
  const io::TimeZone zone;
  const std::array values{"2015-02-24 19:35:52",
                          "2015-02-24 19:35",
                          "2015-02-24 19",
                          "20150224T1935",
                          "20150224",
                          "201502241935",
                          "2015-02",
                          "2015",
                          "2/2015",
                          "24/02/15",
                          "2/24/2015",
                          "15年2月24日",
                          "15/2/24",
                          "24 Feb 15",
                          "Feb 24 15",
                          "Feb 2015"};
  for (const char* before : values) {
    for (const char* value : values) {
      CAPTURE(before);
      CAPTURE(value);
      io::Warnings warnings;
      io::TimeParser parser(zone, TimeFormat::detect, warnings);
      parser.parse(before, {"posts", 6});
      CHECK(read(value).starts_with(zone.format(parser.parse(value, {"posts", 7}).day_first)));
    }
  }
}

TEST_CASE("whatever is assumed about a time gets a warning") {
  CHECK_CONTAINS(read("42059.5", TimeFormat::detect, "+08:00"),
                 "2015-02-24T12:00:00+08:00; posts, line 7: numbers such as");
  CHECK_CONTAINS(read("24-Feb-15"), "2015-02-24T00:00:00+00:00; posts, line 7: years of two digits");
  CHECK_CONTAINS(read("24/02/15", TimeFormat::year_first), "2024-02-15T00:00:00+00:00; ");
  CHECK_CONTAINS(read("01.02.2024"), "2024-02-01T00:00:00+00:00; posts, line 7: dates such as");
  CHECK_CONTAINS(read("2015-02-24 06:00 CST"),
                 "T12:00:00+00:00; posts, line 7: CST is read as North America's");
  CHECK_CONTAINS(read("2021-11-07 01:30", TimeFormat::detect, "America/New_York"),
                 "01:30:00-04:00; posts, line 7: the clocks");
  for (const char* value : {"", "NA", "null", "NaT"})
    CHECK_CONTAINS(read(value), "none; posts, line 7: has no time");
}

TEST_CASE("a format or a zone settles a time") {
  CHECK(read("01/02/2024", TimeFormat::day_first) == "2024-02-01T00:00:00+00:00");
  CHECK(read("01/02/2024", TimeFormat::month_first) == "2024-01-02T00:00:00+00:00");
  CHECK(read("42059", TimeFormat::unix_seconds) == "1970-01-01T11:40:59+00:00");
  CHECK(read("2015-02-24 06:00 CST", TimeFormat::detect, "Asia/Shanghai") == "2015-02-24T06:00:00+08:00");
  CHECK(read("2021-10-31 02:30 CET", TimeFormat::detect, "Europe/Paris") == "2021-10-31T02:30:00+01:00");
}

TEST_CASE("a value that is no time, or may be two, is refused") {
  for (const char* value : {"yesterday",
                            "2015-02-30",
                            "2015-13-01",
                            "2015-02-24 25:00",
                            "2015-02-24 10:61",
                            "13/13/2015",
                            "Feb 24",
                            "11:35",
                            "2015-02-24 13:00 am",
                            "2015-02-24 10:00 +99",
                            "1.2.3",
                            "2015-02-24 10:00 10:00",
                            "2015-257-01",
                            "\xff",
                            "12015-02-24",
                            "215-02-24",
                            "24/02/215",
                            "2015-02-24 193",
                            "2015123 10:00",
                            "2015-02-24 24:01",
                            "2015-02-24 pm",
                            "24 févr. 2015",
                            "2015-02-24 10:00 +08:0"}) {
    CAPTURE(value);
    CHECK_FAILS(InputError, "is not a date or a time", read(value));
  }
  CHECK_FAILS(InputError, "posts, line 7: the time \"01/02/2024\" may have", read("01/02/2024"));
  CHECK_FAILS(InputError, "does not fit time_format=mdy", read("25/02/2024", TimeFormat::month_first));
  CHECK_FAILS(InputError, "give time_format=unix", read("12"));
  CHECK_FAILS(InputError, "too large", read("1e30"));
  CHECK_FAILS(InputError, "unknown zone \"HKT\"; give timezone", read("2015-02-24 06:00 HKT"));
}

TEST_CASE("a zone reads ISO 8601 from a year down to seconds") {
  const io::TimeZone zone("Asia/Hong_Kong");
  const auto again = [&](std::string_view text) { return zone.format(zone.parse_iso(text).value()); };
  CHECK(again("2019") == "2019-01-01T00:00:00+08:00");
  CHECK(again("2019-02") == "2019-02-01T00:00:00+08:00");
  CHECK(again("2019-02-03T04") == "2019-02-03T04:00:00+08:00");
  CHECK(again("2019-02-03 04:05:06Z") == "2019-02-03T12:05:06+08:00");
  for (const char* text : {"", "2019-02-30", "03/02/2019", "2019 Feb 3", "1549152000", "2019-02 04:05"})
    CHECK_FALSE(zone.parse_iso(text));
  CHECK(io::TimeZone("UTC-3:30").name() == "-03:30");
  for (const char* name : {"Mars/Olympus", "+25", "localtime", "/etc/localtime", "Asia", ""})
    CHECK_FAILS(InputError, "is unknown", io::TimeZone(name));
}

TEST_CASE("units start by the zone's clocks, through their changes") {
  const io::TimeZone zone("America/New_York");
  const std::int64_t sunday = zone.parse_iso("2021-11-07T01:30:45-04:00").value();
  const auto start = [&](TimeUnit unit, int steps) {
    return zone.format(zone.start_of(unit, sunday, steps));
  };
  CHECK(start(TimeUnit::second, -1) == "2021-11-07T01:30:44-04:00");
  CHECK(start(TimeUnit::minute, 0) == "2021-11-07T01:30:00-04:00");
  CHECK(start(TimeUnit::hour, 1) == "2021-11-07T01:00:00-05:00");
  CHECK(start(TimeUnit::day, 1) == "2021-11-08T00:00:00-05:00");
  CHECK(start(TimeUnit::week, 0) == "2021-11-01T00:00:00-04:00");
  CHECK(start(TimeUnit::month, 2) == "2022-01-01T00:00:00-05:00");
  CHECK(start(TimeUnit::year, -1) == "2020-01-01T00:00:00-05:00");
  const std::int64_t monday = zone.start_of(TimeUnit::week, sunday, 1);
  CHECK(zone.start_of(TimeUnit::week, monday) == monday);
}

}  // namespace
}  // namespace equirun::test
