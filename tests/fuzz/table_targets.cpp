// Separated text, ARFF, LIBSVM and .npy, to learn from and for a schema; costs; and a schema's text.
#include <array>
#include <cmath>
#include <equirun/table.hpp>

#include "lib/data/table/schema_text.hpp"
#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view plant_rows = "height,kind,ill\n1.5,fern,yes\n2,moss,no\n?,fern,no\n4,moss,yes\n";

void drain(TableReader& reader) {
  const std::size_t features = reader.schema().feature_scalings().size();
  for (Examples rows; reader.read(rows, 64);) {
    expect(rows.features.columns() == features, "rows have the schema's features");
    for (const float value : rows.features.values())
      expect(std::abs(value) <= Examples::max_magnitude, "features are within their limit");
  }
}

const TableSchema& plant_schema() {
  static const TableSchema schema = [] {
    TableReader reader(scratch_file("plants", plant_rows), {}, {});
    drain(reader);
    return reader.schema();
  }();
  return schema;
}

void read_for(const TableSchema& schema, std::string_view table, const TableFormat& format) {
  TableReader reader(scratch_file("table", table), format, schema, TableReader::Use::predict);
  drain(reader);
}

/// Reads a table to learn from, or for the plants' schema, or for the schema that it gave itself.
void read_table(std::string_view input, const char* name) {
  constexpr std::array<std::optional<bool>, 3> headers{std::nullopt, true, false};
  const std::size_t use = take_choice(input, 3);
  const TableFormat format{.format = name,
                           .header = headers[take_choice(input, headers.size())],
                           .warn = [](const std::string& /*line*/) {}};
  if (use == 0) return read_for(plant_schema(), input, format);
  TableReader reader(scratch_file("table", use == 1 ? std::string(input) : take_part(input)), format, {});
  drain(reader);
  must_pass([&] {
    expect(table::schema_from_json(table::schema_to_json(reader.schema())) == reader.schema(),
           "a schema reads back");
  });
  read_for(reader.schema(), input, format);
}

void read_separated(std::string_view input) {
  constexpr std::array formats{"auto", "csv", "tsv", "spaces"};
  const char* const format = formats[take_choice(input, formats.size())];
  read_table(input, format);
}

void read_schema(std::string_view input) {
  read_for(table::schema_from_json(input), plant_rows, {});
}

Seeds schema_seeds() {
  // Nearly any change to the first is refused. A long class has room for some that are not.
  TableSchema wordy = plant_schema();
  wordy.classes.emplace_back(400, 'a');
  return {table::schema_to_json(plant_schema()), table::schema_to_json(wordy)};
}

std::string npy_file(std::string_view type, std::string_view order, std::string_view values) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': (2, 2), }}\n", type, order);
  return fmt::format("{}{}{}{}{}", "\x93NUMPY\1\0"sv, static_cast<char>(header.size()), '\0', header, values);
}

Seeds separated_seeds() {
  return {
      seed({0, 0, 0}, {"Plants\nkind;height\nmoss;1.234,5\n\"fern\";NA\n"}),
      seed({0, 0, 0}, {"3 fern\n4 \"moss\"\n"}),
      seed({0, 1, 0}, {plant_rows}),
      seed({0, 1, 0}, {"# a b c\n1\t2.5\t0.5\n2\t1e3\t1.25\n\n3\t3\t7.5\n"}),
      seed({0, 1, 0}, {",0,1,2\n0,1.5,\"1,234\",a\n1,2.5,12,b\n2,3.5,-,A\n,,,\n"}),
      seed({3, 1, 2}, {"1  2 \"a b\"\n3 4 c\n"}),
      seed({0, 2, 0}, {"a,b,y\n1,2,u\n3,4,v\n", "u 1:2 2:3\n"}),
      seed({0, 2, 0}, {"1 0:1 1:2\n2 1:3\n", "5,6\n7,8\n"}),
  };
}

Seeds arff_seeds() {
  constexpr std::string_view arff =
      "% note\n@relation r\n@attribute height numeric\n@attribute 'kind' {fern,'mo\\'ss'}\n"
      "@attribute ill {yes,no}\n@data\n1.5,fern,yes\n?,'mo\\'ss',no % why\n{0 2, 2 no}\n";
  return {seed({0, 0}, {arff}), seed({1, 0}, {arff})};
}

Seeds libsvm_seeds() {
  return {seed({1, 0}, {"+1 1:0.5 3:2 # note\n-1 qid:2 2:1\n1\n"}),
          seed({2, 0}, {"1 0:1 1:2\n2 1:3\n", "1 1:5\n"})};
}

Seeds npy_seeds() {
  return {seed({1, 0}, {npy_file("<f2", "False", "\0\x3c\0\x40\0\x7e\0\x3c"sv)}),
          seed({1, 0}, {npy_file(">i4", "True", "\0\0\0\1\xff\0\0\2\0\0\0\3\0\0\0\4"sv)})};
}

}  // namespace

Targets table_targets() {
  const auto reader_of = [](const char* format) {
    return [format](std::string_view input) { read_table(input, format); };
  };
  return {
      {"separated", read_separated, separated_seeds,
       "NaN N/A inf 1e140 1e-400 1.234,5 1,234 \xc2\xa0 \xe2\x88\x92 12% Total // ;; sep=; height kind ill "
       "yes fern"},
      {"arff", reader_of("arff"), arff_seeds,
       "@attribute @data @relation numeric string date relational {} ? \\' 1e140 height kind ill yes fern"},
      {"libsvm", reader_of("libsvm"), libsvm_seeds, "qid: # nan inf 1e140 1e-400 0: 4294967296:"},
      {"npy", reader_of("npy"), npy_seeds, "'descr' 'shape' True <f8 <f4 |b1 <u8 <U4 \2 100000000000"},
      {"schema", read_schema, schema_seeds, R"("regress" "ignored" "target" null 1e140 1e-400 65536)"},
      {"costs", [](std::string_view input) { read_costs(scratch_file("costs", input), plant_schema()); },
       [] {
         return Seeds{"0,1\n5,0\n", "# costs\ntruth;no;yes\nno;0;1,5\nyes;5;0\n"};
       },
       "yes no nan inf -1 1e140 1.234,5 sep=; \"\""},
  };
}

}  // namespace equirun::fuzz
