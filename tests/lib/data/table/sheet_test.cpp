#include <zip.h>

#include <equirun/read_corpus.hpp>

#include "tests/lib/data/table/tables.hpp"

namespace equirun::test {
namespace {

/// A workbook with a hidden sheet, and then one of `rows`. Style 1 shows a date.
std::string workbook(const TempDir& folder, const std::string& rows) {
  const std::pair<const char*, std::string> parts[] = {
      {"xl/workbook.xml",
       R"(<workbook><sheet name="old" state="hidden" r:id="a"/><sheet name="new" r:id="b"/></workbook>)"},
      {"xl/_rels/workbook.xml.rels",
       R"(<all><r Id="a" Type="x/worksheet" Target="gone.xml"/><r Id="b" Type="x/worksheet" Target="/xl/b.xml"/>)"
       R"(<r Type="x/sharedStrings" Target="s.xml"/><r Type="x/styles" Target="y.xml"/></all>)"},
      {"xl/s.xml",
       R"(<sst><si><t>x</t></si><si><r><t>a, "b</t></r><r><t>"_x000D_&#10;c</t></r><rPh><t>d</t></rPh></si></sst>)"},
      {"xl/y.xml",
       R"(<s><numFmt numFmtId="164" formatCode="0.0&quot;m&quot;"/><cellXfs><xf numFmtId="164"/><xf numFmtId="22"/></cellXfs></s>)"},
      {"xl/b.xml", "<x:worksheet>" + rows + "</x:worksheet>"},
  };
  const std::string path = folder.path("book.xlsx");
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, xml] : parts)
    zip_file_add(archive, name, zip_source_buffer(archive, xml.data(), xml.size(), 0), 0);
  REQUIRE(zip_close(archive) == 0);
  return read_file(path);
}

TEST_CASE_FIXTURE(Tables, "a workbook's sheet is a table") {
  const std::string cells =
      R"(<row r="2"><c r="B2" t="s"><v>0</v></c><c t="inlineStr"><is><t>y</t></is></c><c t="str"><v>t</v></c></row>)"
      R"(<row><c r="B3"><v>0.30000000000000004</v></c><c><v>1E-3</v></c><c t="s"><v>1</v></c></row>)"
      R"(<x:row r="5"><x:c r="C5"><f>1+1</f><x:v>2</x:v></x:c><c s="1"><v>45351.5</v></c><c r="F5" s="1"/></x:row>)";
  CHECK(fit(workbook(folder, cells)) == "0.3 0.001>a, \"b\"\nc; 0.3 2>2024-02-29 12:00:00");
  CHECK(schema.columns[0].scalings[0].mean == 0.1 + 0.2);
  CHECK_CONTAINS(warnings, "t, line 5: missing numbers");

  ReadOptions options;
  options.text_column = "t";
  CHECK(read_corpus(folder.path("t"), options).documents() == 2);

  CHECK_CONTAINS(fit(workbook(folder, cells).substr(0, 500)), "t: is damaged");
  CHECK_CONTAINS(fit(workbook(folder, cells + "<row>")), "t: is damaged");
  CHECK_CONTAINS(fit(workbook(folder, R"(<row r="9999999999"/>)")), "row 9999999999 is out of place");
  CHECK_CONTAINS(fit(workbook(folder, R"(<row><c t="s"><v>2</v></c></row>)")), "a text of row 1 is missing");
  CHECK_CONTAINS(fit(workbook(folder, "")), "has no sheet with values");
}

}  // namespace
}  // namespace equirun::test
