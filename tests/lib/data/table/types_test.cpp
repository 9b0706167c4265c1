#include "tests/lib/data/table/tables.hpp"

namespace equirun::test {
namespace {

/// `pattern` for each number from 0, which it may use more than once.
std::string counted_lines(std::size_t count, std::string_view pattern) {
  std::string text;
  for (std::size_t row = 0; row < count; ++row) text += fmt::format(fmt::runtime(pattern), row);
  return text;
}

TEST_CASE_FIXTURE(Tables, "numbers and indicators are standardised") {
  fit("n,same,c,t\n1,7,u,0.5\n3,7,v,1.5\nNA,7,u,2.5\n?,7,,3.5\n");
  CHECK(schema.feature_names() == std::vector<std::string>{"n", "same", "c=?", "c=u", "c=v"});
  const Scaling quarter{0.25, std::sqrt(0.1875)};
  CHECK(schema.feature_scalings() == std::vector<Scaling>{{2, 1}, {7, 1}, quarter, {0.5, 0.5}, quarter});
  CHECK(schema.targets()[0].scalings == std::vector<Scaling>{{2, std::sqrt(1.25)}});
  CHECK(schema.columns[0].missing == 2);
  CHECK(rows.features.row(0)[0] == -1);
  CHECK(rows.features.row(2)[0] == 0);
  CHECK(
      warnings ==
      "t, line 4: missing numbers, taken as their column's mean: 2, starting with \"NA\" in column \"n\"\n");

  CHECK(apply("1e30,7,w,\n") == "1048578 7 0 0 0=nan");
  CHECK_CONTAINS(warnings, "beyond 1048576 standard deviations");
  CHECK_CONTAINS(warnings, "unknown category, which set no indicator: 1, starting with \"w\"");
}

TEST_CASE_FIXTURE(Tables, "the target's values choose the task") {
  fit(counted_lines(20, "1,{}\n"));
  CHECK(schema.classes.size() == 20);
  fit(counted_lines(21, "1,{}\n"));
  CHECK(schema.task == Task::regress);
  fit(counted_lines(21, "1,{}\n"), {.task = Task::classify});
  CHECK(schema.classes.size() == 21);
  CHECK(fit("1,1\n2,NA\n3,2\n", {.task = Task::regress}) == "1=1; 3=2");
  CHECK(fit("1,2,3\n4,5,6\n", {.targets = {"1", "3"}}) == "2=1=3; 5=4=6");
  CHECK_CONTAINS(fit("1,2,3\n", {.targets = {"1", "3"}, .task = Task::classify}), "several targets");
  CHECK_CONTAINS(fit("1,a\n2,b\n", {.task = Task::regress}), "line 1: column 2 has \"a\"");
  CHECK_CONTAINS(fit("1,.5\n2,x\n3,.7\n"),
                 "line 2: column 2 has \"x\", which is not a number; if it holds classes");
  CHECK_CONTAINS(fit("x,y\n1,\n"), "the target, column \"y\", has no values");
}

TEST_CASE_FIXTURE(Tables, "classes are compared by value, and only a blank one is missing") {
  CHECK(fit("1,10\n2,+9\n3,9.00\n4,-0\n") == "1>10; 2>9; 3>9; 4>0");
  CHECK(schema.class_order() == std::vector<std::uint32_t>{2, 1, 0});
  CHECK(fit("1,EU\n2,NA\n3,?\n4,None\n5,\n") == "1>EU; 2>NA; 4>None");
  CHECK_CONTAINS(warnings, "line 3: rows left out for lack of a target: 2");
  CHECK(apply("1,?\n2,new\n", Use::test) == "1>?; 2>new");
  fit("1,yes\n2,Yes.\n");
  CHECK_CONTAINS(warnings, "has both \"yes\" and \"Yes.\"");
}

TEST_CASE_FIXTURE(Tables, "words among numbers are categories only if they keep coming") {
  CHECK(fit("2,a\n4,a\n5more,b\n5more,b\n2.0,a\n") == "1 0 0>a; 0 1 0>a; 0 0 1>b; 0 0 1>b; 1 0 0>a");
  CHECK_CONTAINS(warnings, "line 3: column 1 has words such as \"5more\"");
  const std::string slip = "x,y\n1,a\n2,a\nl0,b\n1,b\n";
  CHECK(fit(slip) ==
        "error: t, line 4: column \"x\" has \"l0\", which is not a number; if it holds categories, give "
        "categorical=\"x\"");
  CHECK(fit(slip, {.categorical = {"x"}}) == "1 0 0>a; 0 1 0>a; 0 0 1>b; 1 0 0>b");
  CHECK_CONTAINS(fit("oops,a\n1.5,a\n2.5,b\n"), "line 1: column 1 has \"oops\"");
  for (const char* huge : {"inf", "-Infinity", "1e999", "1e200"})
    CHECK_CONTAINS(fit(fmt::format("1,a\n{0},a\n{0},b\n", huge)), "but numbers must lie within");
  CHECK(fit("1,a\n1e-999,a\n") == "1>a; 0>a");
}

TEST_CASE_FIXTURE(Tables, "categories and classes have one order, however their accents are written") {
  fit("x,y\n\u00e9cru,\u00e9cru\nfig,fig\nelm,elm\n");
  const Examples composed = rows;
  const std::vector<std::uint32_t> order = schema.class_order();
  fit("x,y\ne\u0301cru,e\u0301cru\nfig,fig\nelm,elm\n");
  CHECK(same_examples(rows, composed));
  CHECK(schema.class_order() == order);
}

TEST_CASE_FIXTURE(Tables, "ids, names, totals and units get a warning") {
  fit(counted_lines(30, "{0},{0}.5,name{0},a\n") + "Total,1,b,a\n", {.ignore = {"1"}});
  CHECK_CONTAINS(warnings, "column 3 has 31 different values in 31 rows, like names or free text");
  CHECK_CONTAINS(warnings, "line 31: looks like a row of totals");
  fit(counted_lines(30, "{0},{0}.5,a\n"));
  CHECK(warnings == "t: column 1 looks like a row id; to leave it out, give ignore=1\n");
  fit("12%,1,a\n15%,2,b\n");
  CHECK_CONTAINS(warnings, "column 1 is read as categories, since it has \"12%\"");
}

TEST_CASE_FIXTURE(Tables, "free text meets a limit before it fills memory") {
  CHECK_CONTAINS(fit(counted_lines(70'000, "w{},a\n")),
                 "line 65537: has more than the limit of 65536 features");
  CHECK_CONTAINS(fit("1,b,a\n2," + repeat("w", 1025) + ",a\n"), "longer than the limit of 1024 bytes");
}

TEST_CASE_FIXTURE(Tables, "a file too large to keep is read twice, to the same rows") {
  // Each row has a thousand cells, of which the file spells out only three.
  const std::string path = folder.write("wide", counted_lines(9'000, "1 1:{0}.5 1000:2\n"));
  TableReader reader(path, format, TableRoles{});
  CHECK(reader.schema().scaled_rows == 9'000);
  CHECK(reader.schema().classes.empty());
  std::size_t count = 0;
  float last = 0;
  for (; reader.read(rows, 1'000); count += rows.size()) last = rows.features.row(rows.size() - 1)[0];
  CHECK(count == 9'000);
  CHECK(last == doctest::Approx(4'499.5 / std::sqrt((9'000.0 * 9'000 - 1) / 12)));
  CHECK(reader.share_read() == 1);
}

}  // namespace
}  // namespace equirun::test
