#include <algorithm>

#include "lib/data/table/formats.hpp"
#include "lib/data/table/text_cursor.hpp"

namespace equirun::table {
namespace {

std::string describe_layout(const Layout& layout, bool is_sheet) {
  const char delimiter = layout.dialect.delimiter;
  std::string text = is_sheet            ? "xlsx"
                     : delimiter == ','  ? "CSV"
                     : delimiter == '\t' ? "TSV"
                     : delimiter == ' '  ? "space-separated"
                     : delimiter == ';'  ? "semicolon-separated"
                                         : "separated by " + io::excerpt({&delimiter, 1});
  if (layout.notation.has_decimal_commas()) text += " (decimal commas)";
  return text + (layout.names.empty() ? ", no header" : " with a header");
}

bool names_totals(std::string_view text) {
  return is_one_of(text, {"total", "totals", "total:", "grand total", "sum"});
}

class SeparatedSource final : public Source {
 public:
  SeparatedSource(io::TextFile file, const LayoutHints& hints)
      : Source(file.path()), text_(std::move(file)), layout_(take_layout(text_.file, hints)) {
    heading_.description = describe_layout(layout_, text_.file.is_sheet());
    heading_.named = !layout_.names.empty();
    heading_.names = layout_.names;
    if (heading_.names.size() + 1 == layout_.width) heading_.names.emplace(heading_.names.begin());
    set_width(layout_.width);
    text_.line = layout_.first_line;
  }

  bool next(Row& row, bool wait) override {
    const auto whole = [&](std::string_view text) { return io::records_end(text, layout_.dialect); };
    while (text_.has_record(wait, whole)) {
      const std::string_view start = text_.rest;
      strings_.clear();
      io::take_record(text_.rest, layout_.dialect, fields_, strings_);
      row.line = text_.line;
      text_.line += text_.file.is_sheet() ? 1 : fields_.line_feeds;
      if (const std::optional<std::string_view> kind = other_kind(start)) {
        if (!kind->empty()) warn(row, fmt::format("skipped {}", *kind));
        continue;
      }
      io::check_record(fields_, layout_.dialect, layout_.width, layout_.width, {heading_.path, row.line});
      row.cells.resize(layout_.width);
      std::string_view guess;
      for (std::size_t column = 0; column < layout_.width; ++column)
        row.cells[column] = layout_.notation.parse(fields_.values[column], guess);
      if (!guess.empty()) warn(row, std::string(guess));
      if (!row.cells[0].is_number() && names_totals(row.cells[0].text))
        warn(row, "looks like a row of totals, but is read like any other");
      return true;
    }
    return false;
  }

  [[nodiscard]] double share_read() const override { return text_.file.share_read(); }

 private:
  /// What the record is, if not a row; an empty line needs no mention.
  [[nodiscard]] std::optional<std::string_view> other_kind(std::string_view text) const {
    if (fields_.filled() == 0 && !(layout_.width == 1 && fields_.quoted))
      return fields_.values.size() > 1 || layout_.width == 1 ? "a blank row" : "";
    if (fields_.values.size() != layout_.width && is_comment(text)) return "a comment";
    if (layout_.width > 1 && std::ranges::equal(fields_.values, layout_.names))
      return "a repeat of the header";
    return std::nullopt;
  }

  void warn(const Row& row, const std::string& message) const {
    text_.file.warnings().add({heading_.path, row.line}, message);
  }

  TextCursor text_;
  Layout layout_;
  io::Fields fields_;
  std::deque<std::string> strings_;
};

}  // namespace

std::unique_ptr<Source> open_separated(io::TextFile file, const LayoutHints& hints) {
  return std::make_unique<SeparatedSource>(std::move(file), hints);
}

}  // namespace equirun::table
