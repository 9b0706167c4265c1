#include <random>

#include "lib/data/io/cell.hpp"
#include "tests/lib/data/table/tables.hpp"

namespace equirun::test {
namespace {

std::string npy(std::string_view type, bool fortran, std::string_view shape, std::string_view data) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                         fortran ? "True" : "False", shape);
  return fmt::format("\x93NUMPY\1{0}{1}{0}{2}{3}", '\0', static_cast<char>(header.size()), header, data);
}

TEST_CASE_FIXTURE(Tables, "every way of writing a table gives the same rows, with or without a schema") {
  using namespace std::string_view_literals;
  const std::string expected = "1.5 20>a; 2.5 -3>b; 1234.5 0>a";
  for (const std::string_view text : {
           "1.5,20,a\n2.5,-3,b\n1234.5,0,a"sv,
           "x,y,z\r\n1.5,20,a\r\n\r\n2.5,-3,b\r\nx,y,z\r\n1234.5,0,a\r\n"sv,
           "\xef\xbb\xbfx\ty\tz\n1.5\t20\ta\n2.5\t-3\tb\n1234.5\t0\ta\n"sv,
           "x;y;z\n1,5;20;a\n2,5;-3;b\n1.234,5;0;a\n"sv,
           "1,5;20;a\n2,5;-3;b\n1234,5;0;a\n"sv,
           "\"x\",\"y\",\"z\"\n\"1.5\",+20,\"a\"\n 2.5 , -3e0 , b\n\"1,234.5\",0.,a\n"sv,
           "  1.5   20\ta \n2.5 -3\t\"b\"\n1234.5  0\ta\n"sv,
           "1,5 20 a\n2,5 -3 b\n1234,5 0 a\n"sv,
           "My table,,\n,,\nx,y,z\n1.5,20,a\n2.5,-3,b\n,,\n1234.5,0,a\n"sv,
           "# made, as it were\n# by hand\nx y z\n1.5 20 a\n# more\n2.5 -3 b\n1234.5 0 a\n"sv,
           "# x,y,z\n1.5,20,a,\n2.5,-3,b,\n1234.5,0,a,\n"sv,
           "sep=|\nx|y|z\n1.5|20|a\n2.5|-3|b\n1234.5|0|a\n"sv,
           "%c\n@RELATION r\n@attribute x real\n@attribute 'y' NUMERIC\n@attribute z{b,'a'}\n@data\n"
           "1.5,20,'a' % c\n%\n{0 2.5, 1 -3}\n{0 1234.5,2 a}\n"sv,
           "a 1:1.5 2:20\nb 1:2.5 2:-3 # c\na 1:1234.5 \n"sv,
       }) {
    INFO(text);
    CHECK(fit(text) == expected);
    for (const char* known : {"x,y,z\n1,2,a\n3,5,b\n", "1,2,a\n3,5,b\n"}) {
      fit(known);
      CHECK(apply(text) == expected);
    }
  }
}

TEST_CASE_FIXTURE(Tables, "any number of comments and titles may stand above a short table") {
  CHECK(fit(repeat("# a, b\n\n", 30) + "x;y\n1,5;a\n2,5;b\n") == "1.5>a; 2.5>b");
  CHECK(fit("One\nTwo\nThree\nFour\nx,y\n1.5,a\n2.5,b\n") == "1.5>a; 2.5>b");
}

TEST_CASE("short decimals have the bits that from_chars gives them") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text = std::to_string(random() % 10'000'000'000'000 >> random() % 40);
    text.insert(random() % text.size(), ".").insert(0, round % 2, '-');
    REQUIRE(io::parse_short_decimal(text) == io::parse_cell(text).number);
  }
  for (const char* text : {"", "-", ".", "1.2.3", "1-2", "--1", "1e5"})
    CHECK(std::isnan(io::parse_short_decimal(text)));
}

TEST_CASE_FIXTURE(Tables, "a number that can be read in two ways gets a warning") {
  CHECK(fit("1,234\ta\n2,000\tb\n") == "1.234>a; 2>b");
  CHECK_CONTAINS(warnings, "t, line 1 and 1 more: read a number such as 1,234 as 1.234");
  CHECK(fit("1.234;a\n2,5;b\n") == "1234>a; 2.5>b");
  CHECK_CONTAINS(warnings, "as 1234, since others have decimal commas");
}

TEST_CASE_FIXTURE(Tables, "a header is told from a row") {
  CHECK(fit("colour,kind\nred,a\nred,b\nblue,a\n") == "0 1>a; 0 1>b; 1 0>a");
  CHECK_CONTAINS(warnings, "taken as a header; if it is data, give header=no");
  CHECK(fit("red,a\nred,b\nblue,a\n") == "0 1>a; 0 1>b; 1 0>a");
  CHECK(fit("more,a\n2,b\n2,a\n2,a\n2,a\nmore,a\n").starts_with("0 1>a; 1 0>b"));
  CHECK(fit("0,1,2\n1.5,2,7\n2.5,3,8\n") == "1.5 2>7; 2.5 3>8");

  CHECK(fit("x,y\na,1,2\nb,3,4\n", {.targets = {"1"}}) == "1 2>a; 3 4>b");
  CHECK_CONTAINS(warnings, "the header is one name short");
  CHECK(apply("x,y\nb,5,6\n") == "5 6>b");
  CHECK(apply("y,x\n5,6\n") == "6 5>?");

  format.header = true;
  CHECK(fit("2019,2020\n1,2\n3,4\n") == "1>2; 3>4");
  format.header = false;
  CHECK_CONTAINS(fit("x,y\n1.5,a\n2.5,b\n"), "line 1: column 1 has \"x\", which is not a number");
}

TEST_CASE_FIXTURE(Tables, "a first row with empty fields is still a row of tabs") {
  CHECK(fit("1\t\t2\ta\n3\t4\t5\tb\n") == "1 4 2>a; 3 4 5>b");
  CHECK(apply("1\t\t2\ta\n") == "1 4 2>a");
  CHECK(apply("\t\t\ta\n") == "2 4 3.5>a");
}

TEST_CASE_FIXTURE(Tables, "damaged text names its line") {
  CHECK(fit("x,y,z\n1,2,a\n3,b\n5,6,a\n") ==
        "error: t, line 3: has only 2 of the table's 3 fields, the last being \"b\"");
  CHECK_CONTAINS(fit("1,a\n1,2,a\n3,4,b\n5,6,a\n"), "line 1: has only 2");
  CHECK_CONTAINS(fit("1,2,\"a\nb\"\n3,4,b\n5,6,a,7\n"), "line 4: has 4 fields where the table has 3");
  CHECK_CONTAINS(fit("1 2 a\n3 4 \"b\n"), "line 2: the field \"\"b\" opens a quote");
  CHECK_CONTAINS(fit("w,x,y,z\n1,2,a\n3,4,b\n"), "line 2: has only 3 of the table's 4");
  CHECK_CONTAINS(fit("{\"x\": 1}\n"), "is JSON");
  CHECK(fit("") == "error: t: is empty");
  CHECK(fit("\n\n") == "error: t: has no rows");
  CHECK(fit("x,y\n") == "error: t: has no rows");
  CHECK_CONTAINS(fit("1\n2\n"), "has no column left to learn from");
  CHECK_CONTAINS(fit(repeat("1,", 131'072) + "1\n"), "has more than the limit of 131072 columns");
  format.format = "parquet";
  CHECK_CONTAINS(fit("1,a\n"), "format \"parquet\" is unknown");
}

TEST_CASE_FIXTURE(Tables, "ARFF declarations decide the types") {
  const std::string head =
      "@relation r\n@attribute 'a b' {1,2}\n@attribute c numeric\n@attribute d string\n@data\n";
  CHECK(fit(head + "2,?,'it\\'s, so'\n1.0,4,\"x\"\n") == "0 1 4>it's, so; 1 0 4>x");
  CHECK(schema.feature_names() == std::vector<std::string>{"a b=1", "a b=2", "c"});
  CHECK_CONTAINS(fit(head + "3,1,x\n"), "line 6: the attribute \"a b\" has \"3\", which its declaration");
  CHECK_CONTAINS(fit(head + "1,one,x\n"), "line 6: column \"c\" has \"one\", which is not a number");
  CHECK_CONTAINS(fit(head + "1,1\n"), "line 6: has only 2");
  CHECK_CONTAINS(fit(head + "{3 1}\n"), "line 6: has \"3\" where an index from 0 to 2");
  CHECK_CONTAINS(fit(head + "{1 1\n"), "line 6: has \"\" where an index");
  CHECK_CONTAINS(fit("@relation r\n@attribute a relational\n"), "line 2: the type \"relational\"");
  CHECK(fit("@relation r\n") == "error: t: has no @data line");
}

TEST_CASE_FIXTURE(Tables, "LIBSVM rows leave out their zeros") {
  CHECK(fit("-1\n+1 0:5 2:7\n") == "0 0 0>-1; 5 0 7>1");
  CHECK(apply("1\n-1 1:2 9:1\n2:3\n") == "0 0 0>1; 0 2 0>-1; 0 0 3>?");
  CHECK_CONTAINS(warnings, "line 2: left out an index above the model's last, 2");
  CHECK(fit("1 1:5\n2 2:1\n", {}, folder.write("s", "1 3:1\n2 1:2\n")) == "5 0 0>1; 0 1 0>2");
  CHECK_CONTAINS(apply("1 0:1\n"), "the indices were taken to start at 1");
  CHECK_CONTAINS(fit("1 1:5\n2 1:1 1:2\n"), "line 2: has the index 1 twice");
  CHECK_CONTAINS(fit("1 1:5\n2 7\n"), "line 2: has \"7\" where a pair");
  CHECK_CONTAINS(fit("1 1000000000000:5\n2 1:1\n"), "beyond the limit of 65536 features");
}

TEST_CASE_FIXTURE(Tables, "NumPy arrays") {
  using namespace std::string_view_literals;
  CHECK(fit(npy("|i1", false, "2, 2", "\xff\1\3\2")) == "-1>1; 3>2");
  CHECK(fit(npy(">u2", true, "2, 2", "\1\0\0\3\0\1\0\2"sv)) == "256>1; 3>2");
  CHECK(fit(npy("<f2", false, "2, 2", "\0\xbe\0\x3c\0\x40\0\x7e"sv)) == "-1.5>1");
  CHECK(apply(npy(">f4", false, "1,", "\x40\x20\0\0"sv)) == "2.5>?");
  CHECK(apply(npy("<f8", false, "1,", "\0\0\0\0\0\0\x04\x40"sv)) == "2.5>?");
  CHECK_CONTAINS(apply(npy("<f2", false, "1,", "\0\x7c"sv)), "line 1: column 1 has \"inf\"");
  CHECK_CONTAINS(fit(npy("|b1", false, "3, 2", "\1\1\1\1")), "the file is truncated");
  CHECK_CONTAINS(fit(npy("|b1", false, "1, 2", "\1\1\1\1")), "other bytes follow");
  CHECK_CONTAINS(fit(npy("<f8", false, "1000000000000, 2", "")), "claims 1000000000000 rows");
  CHECK_CONTAINS(fit(npy("<f8", true, "1000000000, 2", "")), "is in Fortran order");
  CHECK_CONTAINS(fit(npy("<f8", false, "1, 2, 3", "")), "has the shape \"1, 2, 3\"");
  CHECK_CONTAINS(fit(npy("|O", false, "1, 2", "")), "holds the type \"|O\"");
}

}  // namespace
}  // namespace equirun::test
