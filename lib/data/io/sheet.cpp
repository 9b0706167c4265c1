// An xlsx workbook's main sheet, as a stream of CSV.
#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "lib/base/number.hpp"
#include "lib/data/io/sniff.hpp"
#include "lib/data/io/text_file.hpp"
#include "lib/data/io/workbook.hpp"

namespace equirun::io {
namespace {

// The size of a sheet in Excel.
constexpr std::size_t max_sheet_rows = 1'048'576;
constexpr std::size_t max_sheet_columns = 16'384;

/// Finds the cells of a sheet that have a value. Rows and columns count from 1.
class CellReader : public XmlHandler {
 public:
  explicit CellReader(const XmlArchive& archive) : archive_(archive) {}

  void open(const XmlTag& tag) final {
    text_.open(tag.name);
    if (tag.name == "row") {
      const std::uint64_t row = parse_index(tag.attribute("r")).value_or(row_ + 1);
      if (row <= row_ || row > max_sheet_rows)
        archive_.reject_damage(fmt::format("row {} is out of place", row));
      row_ = row;
      column_ = 0;
    } else if (tag.name == "c") {
      const std::size_t column = column_of(tag.attribute("r"));
      if (row_ == 0 || column <= column_ || column > max_sheet_columns)
        archive_.reject_damage(fmt::format("a cell of row {} is out of place", row_));
      column_ = column;
      type_ = tag.attribute("t");
      style_ = parse_index(tag.attribute("s")).value_or(0);
      formula_ = false;
    } else if (tag.name == "f") {
      formula_ = true;
    }
  }

  void text(std::string_view part) final { text_.text(part, archive_); }

  void close(std::string_view name) final {
    text_.close(name);
    if (name == "row") end_row();
    if (name != "c") return;
    std::string value = text_.take();
    if (!value.empty() || (formula_ && type_ != "str")) cell(std::move(value));
  }

 protected:
  /// `value` is empty for a formula that has no saved value.
  virtual void cell(std::string value) = 0;
  virtual void end_row() {}

  const XmlArchive& archive_;
  std::size_t row_ = 0;
  std::size_t column_ = 0;
  std::string type_;
  std::size_t style_ = 0;

 private:
  /// From a reference such as AB12.
  [[nodiscard]] std::size_t column_of(std::string_view reference) const {
    std::size_t column = 0;
    for (const char letter : reference.substr(0, 4)) {
      if (is_letter(letter)) column = 26 * column + (to_lower(letter) - 'a' + 1);
    }
    return reference.empty() ? column_ + 1 : column;
  }

  CellText text_;
  bool formula_ = false;
};

/// The cells that a sheet uses. The dimension that the sheet declares is often wrong.
struct Extent {
  std::size_t first_column = max_sheet_columns;
  std::size_t last_column = 0;
  std::size_t last_row = 0;
  std::size_t cells = 0;
  std::uint64_t rows = 0;          ///< Those with a value.
  std::uint64_t shared_bytes = 0;  ///< Of the shared strings, each as often as it is used.
};

class ExtentReader final : public CellReader {
 public:
  ExtentReader(const XmlArchive& archive, const Workbook& workbook)
      : CellReader(archive), workbook_(workbook) {}

  Extent extent;

 private:
  void cell(std::string value) override {
    extent.first_column = std::min(extent.first_column, column_);
    extent.last_column = std::max(extent.last_column, column_);
    extent.rows += std::exchange(extent.last_row, row_) != row_ ? 1 : 0;
    ++extent.cells;
    const std::uint64_t index = type_ == "s" ? parse_index(value).value_or(UINT64_MAX) : UINT64_MAX;
    if (index < workbook_.strings.size()) extent.shared_bytes += workbook_.strings[index].size();
    archive_.check_expansion(extent.shared_bytes + extent.rows * (extent.last_column - extent.first_column));
  }

  const Workbook& workbook_;
};

class CsvWriter final : public CellReader {
 public:
  CsvWriter(const XmlArchive& archive, const Workbook& workbook, Extent extent, Warnings& warnings)
      : CellReader(archive), workbook_(workbook), extent_(extent), warnings_(warnings) {}

  [[nodiscard]] double share_read() const {
    return std::min(1.0, static_cast<double>(row_) / static_cast<double>(extent_.last_row));
  }

  std::string csv;

 private:
  void cell(std::string value) override {
    if (written_row_ < row_) {
      csv.append(row_ - written_row_ - 1, '\n');
      written_row_ = row_;
      written_column_ = extent_.first_column;
    }
    csv.append(column_ - std::exchange(written_column_, column_), ',');
    if (value.empty()) {
      warnings_.add({archive_.path(), row_},
                    "a formula has no saved value; open and save the workbook to give it one");
    } else if (type_ == "s") {
      const std::uint64_t index = parse_index(value).value_or(UINT64_MAX);
      if (index >= workbook_.strings.size())
        archive_.reject_damage(fmt::format("a text of row {} is missing", row_));
      write(workbook_.strings[index]);
    } else if (type_ == "b") {
      write(value == "0" ? "FALSE" : "TRUE");
    } else {
      write(type_.empty() || type_ == "n" ? workbook_.number_text(std::move(value), style_) : value);
    }
  }

  void end_row() override {
    if (written_row_ == row_) csv.append(extent_.last_column - written_column_, ',') += '\n';
  }

  void write(std::string_view value) {
    const bool quoted = value.find_first_of(",\"\n") != std::string_view::npos;
    if (quoted) csv += '"';
    for (const char c : value) csv.append(c == '"' ? 2 : 1, c);
    if (quoted) csv += '"';
  }

  const Workbook& workbook_;
  Extent extent_;
  Warnings& warnings_;
  std::size_t written_row_ = 0;
  std::size_t written_column_ = 0;
};

class SheetStream final : public Stream {
 public:
  SheetStream(std::unique_ptr<Stream> bytes, const std::string& path, Warnings& warnings)
      : archive_(std::move(bytes), path), workbook_(archive_) {
    std::vector<Extent> extents;
    std::set<std::string_view> members;
    std::size_t most = 0;
    for (const Workbook::Sheet& sheet : workbook_.sheets) {
      if (!members.insert(sheet.member).second) archive_.reject_damage("two of its sheets are the same part");
      ExtentReader reader(archive_, workbook_);
      archive_.parse(sheet.member, reader);
      most = std::max(most, extents.emplace_back(reader.extent).cells);
    }
    if (most == 0)
      reject_at({path}, "has no sheet with values that can be read; save the sheet as xlsx or CSV");
    // A small sheet before a large one is a cover, or notes.
    const auto chosen =
        std::ranges::find_if(extents, [&](const Extent& extent) { return 10 * extent.cells >= most; });
    const Workbook::Sheet& sheet = workbook_.sheets[chosen - extents.begin()];
    if (std::ranges::count_if(extents, &Extent::cells) > 1)
      warnings.add(
          {path}, fmt::format("read only the sheet {}; to read another, save it alone", excerpt(sheet.name)));
    parser_.emplace(archive_, sheet.member, writer_.emplace(archive_, workbook_, *chosen, warnings));
  }

  [[nodiscard]] double share_read() const override { return writer_->share_read(); }

 private:
  bool refill(std::string& buffer) override {
    const bool more = parser_->parse_piece();
    buffer += std::exchange(writer_->csv, {});
    return more;
  }

  XmlArchive archive_;
  Workbook workbook_;
  std::optional<CsvWriter> writer_;
  std::optional<XmlParser> parser_;
};

}  // namespace

TextFile open_text_or_sheet(std::unique_ptr<Stream> bytes, const std::string& path, const Decoding& decoding,
                            Warnings& warnings, Buffering buffering) {
  if (bytes->peek_lines(4, 1) != "PK\3\4" || !is_workbook(bytes->peek(Stream::piece_bytes)))
    return {path, decode(std::move(bytes), path, decoding, warnings, buffering), warnings, buffering};
  return {path, std::make_unique<SheetStream>(std::move(bytes), path, warnings), warnings, {}, true};
}

}  // namespace equirun::io
