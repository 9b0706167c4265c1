// Separated text, ARFF, LIBSVM and .npy, to learn from and for a schema; costs; and a schema's text.
#include <array>
#include <cmath>
#include <equirun/table.hpp>

#include "lib/table/schema_text.hpp"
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

TableSchema plant_schema() {
  TableReader reader(scratch_file("plants", plant_rows), {}, {});
  drain(reader);
  return reader.schema();
}

bool run_table(std::string_view input) {
  constexpr std::array formats{"auto", "csv", "tsv", "spaces", "arff", "libsvm", "npy"};
  constexpr std::array<std::optional<bool>, 3> headers{std::nullopt, true, false};
  const std::size_t use = take_choice(input, 5);
  const TableFormat format{.format = formats[take_choice(input, formats.size())],
                           .header = headers[take_choice(input, headers.size())],
                           .warn = [](const std::string& /*line*/) {}};
  static const TableSchema plants = plant_schema();
  return accepts([&] {
    const auto read_for = [&](const TableSchema& schema, std::string_view table) {
      TableReader reader(scratch_file("table", table), format, schema, TableReader::Use::predict);
      drain(reader);
    };
    if (use == 0) return read_for(plants, input);
    if (use == 1) return static_cast<void>(read_costs(scratch_file("costs", input), plants));
    if (use == 2) return read_for(table::schema_from_json(input), plant_rows);
    // The last use reads a second table by what it learnt from the first.
    const std::string first = use == 3 ? std::string(input) : take_part(input);
    TableReader reader(scratch_file("table", first), format, {});
    drain(reader);
    must_pass([&] {
      expect(table::schema_from_json(table::schema_to_json(reader.schema())) == reader.schema(),
             "a schema reads back");
    });
    read_for(reader.schema(), input);
  });
}

std::string npy_file(std::string_view type, std::string_view order, std::string_view values) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': (2, 2), }}\n", type, order);
  return fmt::format("{}{}{}{}{}", "\x93NUMPY\1\0"sv, static_cast<char>(header.size()), '\0', header, values);
}

std::vector<std::string> table_seeds() {
  constexpr std::string_view arff =
      "% note\n@relation r\n@attribute height numeric\n@attribute 'kind' {fern,'mo\\'ss'}\n"
      "@attribute ill {yes,no}\n@data\n1.5,fern,yes\n?,'mo\\'ss',no % why\n{0 2, 2 no}\n";
  return {
      seed({0, 0, 0}, {"Plants\nkind;height\nmoss;1.234,5\n\"fern\";NA\n"}),
      seed({0, 0, 0}, {"3 fern\n4 \"moss\"\n"}),
      seed({0, 0, 0}, {arff}),
      seed({1, 0, 0}, {"0,1\n5,0\n"}),
      seed({1, 0, 0}, {"# costs\ntruth;no;yes\nno;0;1,5\nyes;5;0\n"}),
      seed({2, 0, 0}, {table::schema_to_json(plant_schema())}),
      seed({3, 0, 0}, {plant_rows}),
      seed({3, 0, 0}, {"# a b c\n1\t2.5\t0.5\n2\t1e3\t1.25\n\n3\t3\t7.5\n"}),
      seed({3, 0, 0}, {",0,1,2\n0,1.5,\"1,234\",a\n1,2.5,12,b\n2,3.5,-,A\n,,,\n"}),
      seed({3, 3, 2}, {"1  2 \"a b\"\n3 4 c\n"}),
      seed({3, 0, 0}, {arff}),
      seed({3, 0, 0}, {"+1 1:0.5 3:2 # note\n-1 qid:2 2:1\n1\n"}),
      seed({3, 0, 0}, {npy_file("<f2", "False", "\0\x3c\0\x40\0\x7e\0\x3c"sv)}),
      seed({3, 6, 0}, {npy_file(">i4", "True", "\0\0\0\1\xff\0\0\2\0\0\0\3\0\0\0\4"sv)}),
      seed({4, 0, 0}, {"a,b,y\n1,2,u\n3,4,v\n", "u 1:2 2:3\n"}),
      seed({4, 0, 0}, {"1 0:1 1:2\n2 1:3\n", "5,6\n7,8\n"}),
  };
}

}  // namespace

const Target table_target{
    "table", run_table, table_seeds,
    "@attribute @data @relation numeric string date {} qid: 'descr' 'shape' True <f8 <f4 |b1 <u8 NaN N/A inf "
    "1e140 "
    "1e-400 1.234,5 1,234 \xc2\xa0 \xe2\x88\x92 12% Total // ;; sep=; label height kind ill yes fern 65536 "
    "\"regress\" \"ignored\" \"target\""};

}  // namespace equirun::fuzz
