// xlsx: an archive as it is, or its XML parts, which are packed here so that no checksum stands in the way.
#include <zip.h>

#include <array>
#include <filesystem>

#include "lib/base/ascii.hpp"
#include "lib/data/io/text_file.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace equirun::fuzz {
namespace {

std::string pack_workbook(std::string_view parts, zip_int32_t method) {
  constexpr std::array names{"xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/s", "xl/y", "xl/a", "xl/b"};
  std::string path = scratch_path("packed");
  std::filesystem::remove(path);
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
  for (const char* name : names) {
    const std::string_view xml = io::take_until(parts, '\f');
    const zip_int64_t index =
        zip_file_add(archive, name, zip_source_buffer(archive, xml.data(), xml.size(), 0), 0);
    zip_set_file_compression(archive, index, method, 0);
    zip_file_set_mtime(archive, index, 1'700'000'000, 0);
  }
  expect(zip_close(archive) == 0, "the archive is written");
  return path;
}

void read_workbook(std::string_view input) {
  const bool packed = take_choice(input, 2) == 1;
  const std::string path = packed ? scratch_file("packed", input) : pack_workbook(input, ZIP_CM_STORE);
  io::Warnings warnings;
  io::TextFile sheet = io::open_text_or_sheet(io::open_decompressed(path), path, {}, warnings);
  for (io::Chunk chunk; sheet.read(chunk);) expect(chunk.text.ends_with('\n'), "a chunk is whole lines");
}

Seeds workbook_seeds() {
  const std::string parts =
      R"(<l><r Id="a" Type="/worksheet" Target="a"/><r Id="b" Type="/worksheet" Target="/xl/b"/>)"
      R"(<r Type="/sharedStrings" Target="s"/><r Type="/styles" Target="y"/></l>)"
      "\f"
      R"(<w><p date1904="0"/><sheet name="A" r:id="a"/><sheet name="B" state="visible" r:id="b"/></w>)"
      "\f"
      R"(<s><si><t>x</t></si><si><r><t>a,"b_x000D_&#10;</t></r><rPh><t>d</t></rPh></si></s>)"
      "\f"
      R"(<s><numFmt numFmtId="164" formatCode="[Red]\a&quot;m&quot;d"/><cellXfs><xf numFmtId="0"/>)"
      R"(<xf numFmtId="164"/><xf numFmtId="22"/></cellXfs></s>)"
      "\f"
      R"(<d><row r="2"><c r="B2" t="s"><v>1</v></c><c t="inlineStr"><is><t>y</t></is></c></row>)"
      R"(<row><c s="1"><v>45351.5</v></c><c t="b"><v>1</v></c><c><f>1</f></c><c><v>5.0999</v></c></row></d>)"
      "\f<d><row><c><v>1</v></c></row></d>";
  return {seed({0}, {parts}), seed({1}, {test::read_file(pack_workbook(parts, ZIP_CM_DEFLATE))})};
}

}  // namespace

Targets workbook_targets() {
  return {
      {"workbook", read_workbook, workbook_seeds,
       "<row> </row> <row/> <c> </c> <c/> <v> </v> <t> </t> <si> </si> <f/> <rPh> </rPh> XFD 1048576 hidden "
       "str "
       "_x0000_ _x005F_ [h] 2958465 1e308 &#x10FFFF; <![CDATA[ ]]> <!DOCTYPE <!ENTITY PK\1\2 PK\5\6 PK\6\6"}};
}

}  // namespace equirun::fuzz
