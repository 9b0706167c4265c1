#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/data/io/fields.hpp"
#include "lib/data/io/records.hpp"
#include "lib/data/io/table_layout.hpp"

namespace equirun::io {
namespace {

class DelimitedReader final : public RecordReader {
 public:
  DelimitedReader(TextFile file, const TableOptions& options)
      : RecordReader(file.path()), file_(std::move(file)) {
    const std::string_view head = file_.peek();
    const TableLayout layout = detect_layout(head, options);
    if (layout.first_row.empty()) reject_at({path_}, "is empty");
    check_width(layout.first_row.size(), {path_});
    dialect_ = layout.dialect;
    header_ = layout.header;

    const std::string_view title = trim(head.substr(0, layout.title_bytes));
    if (!title.empty()) warn(file_.line(), fmt::format("skipped {}, above the table", excerpt(title)));
    file_.skip(layout.title_bytes);
    if (layout.header_is_guess) {
      warn(file_.line(), header_ ? "taken as a header; if it is data, give " OPTION("header=no")
                                 : "taken as data; if it is a header, give " OPTION("header=yes"));
    }
    columns_ = layout.first_row;
    if (header_) {
      file_.skip(layout.first_row_bytes);
    } else {
      for (std::size_t index = 0; index < columns_.size(); ++index)
        columns_[index] = std::to_string(index + 1);
    }
  }

  bool read(RecordBatch& batch) override {
    return file_.read(batch.chunk, [&](std::string_view text) { return records_end(text, dialect_); });
  }

  [[nodiscard]] double share_read() const override { return file_.share_read(); }

  void parse(RecordBatch& batch) const override {
    batch.clear();
    Fields fields;
    Place place{path_, batch.chunk.first_line};
    for (std::string_view rest = batch.chunk.text; !rest.empty(); place.line += fields.line_feeds) {
      take_record(rest, dialect_, fields, batch.strings);
      if (!is_data(fields, place)) continue;
      for (const std::size_t column : selected_) batch.fields.push_back(fields.values[column]);
      batch.places.push_back(place);
    }
  }

 private:
  void warn(std::uint64_t line, const std::string& message) const {
    file_.warnings().add({path_, line}, message);
  }

  /// Throws for a record that cannot be trusted, and warns of one that is skipped.
  [[nodiscard]] bool is_data(const Fields& fields, Place place) const {
    const std::vector<std::string_view>& values = fields.values;
    const std::size_t width = columns_.size();
    if (fields.filled() == 0 && !(width == 1 && fields.quoted)) {
      warn(place.line, "skipped a blank row");
      return false;
    }
    if (header_ && width > 1 && std::equal(values.begin(), values.end(), columns_.begin(), columns_.end())) {
      warn(place.line, "skipped a repeat of the header");
      return false;
    }
    const std::size_t needed = selected_.empty() ? 0 : std::ranges::max(selected_) + 1;
    check_record(fields, dialect_, width, needed, place);
    if (values.size() < width) warn(place.line, "has too few fields, but all that are needed");
    return true;
  }

  TextFile file_;
  Dialect dialect_;
  bool header_ = false;
};

}  // namespace

std::unique_ptr<RecordReader> open_delimited(TextFile file, const TableOptions& options) {
  return std::make_unique<DelimitedReader>(std::move(file), options);
}

}  // namespace equirun::io
