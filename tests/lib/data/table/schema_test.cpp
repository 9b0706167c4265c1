#include "lib/data/table/schema_text.hpp"
#include "tests/lib/data/table/tables.hpp"

namespace equirun::test {
namespace {

TEST_CASE_FIXTURE(Tables, "named columns are matched by name") {
  fit("id,x,y,t\n7,1,2,a\n8,3,5,b\n", {.ignore = {"id"}});
  CHECK(apply("T,note,y,x\nb,hello,2,1\n") == "1 2>b");
  CHECK(warnings == "u: left out columns that the model does not have: \"note\"\n");
  CHECK(apply("y,x\n2,1\n") == "1 2>?");
  CHECK(apply("x,y,truth\n1,2,a\n", Use::test, {"truth"}) == "1 2>a");
  CHECK(apply("x,y,t\n1,2,a\n", Use::predict, {"none"}) == "1 2>?");
  CHECK(apply("x,y,t\n").empty());
  CHECK(apply("x,t\n1,a\n") == "error: u: lacks the feature \"y\"; its columns are \"x\", \"t\"");
  CHECK_CONTAINS(apply("x,y\n1,2\n", Use::test), "lacks the target \"t\"");
  CHECK_CONTAINS(apply("x,y\n1,two\n"), "line 2: column \"y\" has \"two\"");
}

TEST_CASE_FIXTURE(Tables, "numbers as names are a header in any order") {
  format.header = true;
  fit("0,1,2\n5.5,6.5,a\n7.5,8.5,b\n");
  format.header.reset();
  CHECK(apply("1,0,2\n6.5,5.5,a\n") == "5.5 6.5>a");
  CHECK_CONTAINS(warnings, "taken as a header");
}

TEST_CASE_FIXTURE(Tables, "what puts the default target or the task in doubt gets a warning") {
  CHECK(fit("1.5,2,\n2.5,3,\n") == "1.5>2; 2.5>3");
  CHECK_CONTAINS(warnings, "is empty after column 2");
  const std::string codes = folder.write("codes", "1.5,2\n2.5,3\n");
  fit("1.5,2\n2.5,3.5\n", {}, codes);
  CHECK_CONTAINS(warnings, "give task=regress");
  fit("1.5,2\n2.5,3.5\n", {.task = Task::classify}, codes);
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Tables, "other columns are matched by the table's width") {
  fit("7,1,2,1\n8,3,5,2\n", {.ignore = {"1"}});
  CHECK(apply("9,4,6,2\n") == "4 6>2");
  CHECK(apply("4,6\n") == "4 6>?");
  CHECK(apply("4,6,2\n", Use::test) == "4 6>2");
  CHECK_CONTAINS(apply("4,6,2\n"), "give targets their columns, or give targets=none");
  CHECK(apply("4,6,2\n", Use::predict, {"none"}) == "6 2>?");
  CHECK(apply("2,4,6\n", Use::predict, {"1"}) == "4 6>2");
  CHECK_CONTAINS(apply("4,6\n", Use::learn), "has 2 columns");
  CHECK_CONTAINS(apply("1,2,3,4,5\n"), "has 5 columns");
}

TEST_CASE_FIXTURE(Tables, "with one scale, reading in two parts is reading the whole") {
  const std::string first = "1,0.1,u,b\n2,0.7,v,b\n";
  const std::string second = "3,0.2,u,c\n4,9.3,w,a\n";
  const TableRoles roles{.ignore = {"1"}};
  for (const char* scale : {"0,1,u,a\n0,2,w,z\n", "1,u,a\n2,w,z\n", "1,u\n2,w\n"}) {
    const std::string path = folder.write("scale", scale);
    CHECK(fit(first + second, roles, path) == "0.1 1 0>b; 0.7 0 0>b; 0.2 1 0>c; 9.3 0 1>a");
    const TableSchema whole = schema;
    fit(first, roles, path);
    CHECK(schema.classes == std::vector<std::string>{"b"});
    CHECK(apply(second, Use::learn) == "0.2 1 0>c; 9.3 0 1>a");
    CHECK(schema == whole);
  }
}

TEST_CASE_FIXTURE(Tables, "a schema survives its text, and damage to that is found") {
  fit("é,c,skip,t\n0.1,\"a\"\"\",x,1e-30\n0.7,b,y,0.3\n1e100,b,z,7\n", {.ignore = {"skip"}});
  CHECK(table::schema_from_json(table::schema_to_json(schema)) == schema);

  // Model files hold this form, so it must always open.
  const std::string stored =
      R"({"classes":["b","a"],"columns":[)"
      R"({"categories":[],"means":[2.0],"missing":0,"name":"x","role":"feature","scales":[0.5]},)"
      R"({"categories":[],"means":[],"missing":0,"name":"t","role":"target","scales":[]}],)"
      R"("named":true,"scaled_rows":2,"task":"classify","version":1})";
  fit("x,t\n1.5,b\n2.5,a\n");
  CHECK(table::schema_from_json(stored) == schema);
  for (const auto& [from, to] : {std::pair{"[0.5]", "[0]"},
                                 {"[0.5]", "[]"},
                                 {"\"a\"]", "\"b\"]"},
                                 {"target", "ignored"},
                                 {"classify", "regress"},
                                 {"feature", "other"},
                                 {":2,", ":-2,"},
                                 {":1}", ":2}"},
                                 {":1}", ":1"}}) {
    std::string damaged = stored;
    damaged.replace(damaged.find(from), std::string_view(from).size(), to);
    CHECK_THROWS_AS(table::schema_from_json(damaged), InputError);
  }
}

TEST_CASE_FIXTURE(Tables, "names match in any case, and labels with their accents apart") {
  const std::string expected = fit("région,x,y\nété,1,thé\nsud,2,eau\n");
  CHECK(apply("x,RE\u0301GION,y\n1,e\u0301te\u0301,the\u0301\n2,sud,eau\n", Use::test) == expected);
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Tables, "costs are plain or labelled") {
  const auto costs = [&](std::string_view text) {
    return outcome(folder, [&] {
      const Matrix matrix = read_costs(folder.write("c", text), schema);
      std::string listed;
      for (const float cost : matrix.values()) listed += fmt::format("{} ", cost);
      return listed;
    });
  };
  fit("1,yes\n2,no\n");
  for (const char* text : {"Costs,,\n\ntruth,NO,Yes\nno,0,1.5\nyes,5,0\n", "sep=;\n0;1,5\n5;0\n",
                           "0,1.5\n5,0\n", "# costs\n0 1.5\n5 0\n", "0;1,5\n5;0\n", "yes,no\n0,5\n1.5,0\n",
                           "truth,no,yes\nyes,5,0\nno,0,1.5\n", "no,yes\nno,0,1.5\nyes,5,0\n"}) {
    INFO(text);
    CHECK(costs(text) == "0 5 1.5 0 ");
  }
  CHECK(costs("0,1\n-5,0\n") == "error: c, line 2: the cost \"-5\" is not a finite number of at least 0");
  CHECK_CONTAINS(costs("0,inf\n5,0\n"), "line 1: the cost \"inf\"");
  CHECK_CONTAINS(costs("0,1,2\n1,0,2\n2,1,0\n"), "line 3: has 3 rows of costs, but there are 2 classes");
  CHECK_CONTAINS(costs("0,1\n5\n"), "line 2: has 1 costs");
  CHECK_CONTAINS(costs("no,maybe\n0,1\n5,0\n"), "line 1: \"maybe\" is not one of the classes");
  CHECK_CONTAINS(costs(",no,yes\nno,0,1\nno,5,0\n"), "line 3: the class \"no\" comes twice");
  CHECK(costs("Co\xfbts\n0,1\n5,0\n") ==
        "error: c, line 1: has the byte 0xfb, which is not UTF-8; save it as UTF-8");
  fit("1,10\n2,9\n");
  CHECK(costs("0,1\n5,0\n") == "0 5 1 0 ");
  CHECK(costs("10,9.0\n0,1\n5,0\n") == "0 1 5 0 ");
}

}  // namespace
}  // namespace equirun::test
