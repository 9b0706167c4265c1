#include "lib/data/io/records.hpp"

#include <simdjson.h>

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/io/table_layout.hpp"

namespace equirun::io {
namespace {

class LineReader final : public RecordReader {
 public:
  explicit LineReader(TextFile file) : RecordReader(file.path()), file_(std::move(file)) {
    columns_ = {"text"};
  }

  bool read(RecordBatch& batch) override { return file_.read(batch.chunk); }

  [[nodiscard]] double share_read() const override { return file_.share_read(); }

  void parse(RecordBatch& batch) const override {
    batch.clear();
    for (std::string_view rest = batch.chunk.text; !rest.empty();) {
      batch.fields.resize(batch.fields.size() + selected_.size(), take_until(rest, '\n'));
      batch.places.push_back({path_, batch.chunk.first_line + batch.size()});
    }
  }

 private:
  TextFile file_;
};

class DelimitedReader final : public RecordReader {
 public:
  DelimitedReader(TextFile file, TableLayout layout)
      : RecordReader(file.path()), file_(std::move(file)), layout_(std::move(layout)) {
    columns_ = layout_.names;
    while (columns_.size() < layout_.width) columns_.push_back(std::to_string(columns_.size() + 1));
  }

  bool read(RecordBatch& batch) override { return file_.read(batch.chunk, layout_.whole_records()); }

  [[nodiscard]] double share_read() const override { return file_.share_read(); }

  void parse(RecordBatch& batch) const override {
    batch.clear();
    const std::size_t needed = selected_.empty() ? 0 : std::ranges::max(selected_) + 1;
    Fields fields;
    Place place{path_, batch.chunk.first_line};
    for (std::string_view rest = batch.chunk.text; !rest.empty(); place.line += fields.line_feeds) {
      if (!layout_.take_row(rest, needed, place, fields, batch.strings)) continue;
      if (fields.values.size() < layout_.width)
        file_.warnings().add(place, "has too few fields, but all that are needed");
      for (const std::size_t column : selected_) batch.fields.push_back(fields.values[column]);
      batch.places.push_back(place);
    }
  }

 private:
  TextFile file_;
  TableLayout layout_;
};

class HeldReader final : public RecordReader {
 public:
  HeldReader(const std::string& name, std::vector<HeldColumn> columns)
      : RecordReader(name), held_(std::move(columns)), size_(held_.at(0).values.size()) {
    for (const HeldColumn& column : held_) {
      if (column.values.size() != size_) {
        reject_at({path_}, "the column {} has {} values, and {} has {}", excerpt(column.name),
                  column.values.size(), excerpt(held_[0].name), size_);
      }
      columns_.push_back(column.name);
    }
  }

  bool read(RecordBatch& batch) override {
    batch.clear();
    for (std::size_t bytes = 0; next_ < size_ && bytes < TextFile::chunk_bytes;) {
      for (const std::size_t column : selected_)
        bytes += batch.fields.emplace_back(held_[column].values[next_]).size() + 1;
      batch.places.push_back({path_, ++next_});
    }
    return batch.size() != 0;
  }

  [[nodiscard]] double share_read() const override {
    return size_ == 0 ? 1 : static_cast<double>(next_) / static_cast<double>(size_);
  }

  [[nodiscard]] bool is_held() const override { return true; }

  /// Checks the fields as a file's would be: for their length, and for UTF-8.
  void parse(RecordBatch& batch) const override {
    for (std::size_t record = 0; record < batch.size(); ++record) {
      for (const std::string_view field : batch[record]) {
        if (field.size() > TextFile::max_record_bytes)
          reject_at(batch.places[record], "is longer than the limit of {} MiB",
                    TextFile::max_record_bytes >> 20);
        if (!simdjson::validate_utf8(field))
          reject_at(batch.places[record], "{} is not UTF-8", excerpt(field));
      }
    }
  }

 private:
  std::vector<HeldColumn> held_;
  std::size_t size_;
  std::size_t next_ = 0;
};

}  // namespace

std::string column_list(std::span<const std::string> columns) {
  constexpr std::size_t max_listed = 40;
  return excerpt_list(columns.size(), max_listed,
                      [&](std::size_t index) -> std::string_view { return columns[index]; });
}

std::size_t find_column(std::span<const std::string> columns, std::string_view column,
                        std::string_view option, std::string_view path) {
  for (const bool exact : {true, false}) {
    const auto matches = [&](std::string_view name) {
      return exact ? name == column : folded(name) == folded(column);
    };
    const auto found = std::find_if(columns.begin(), columns.end(), matches);
    if (found == columns.end()) continue;
    const auto other = std::find_if(found + 1, columns.end(), matches);
    if (other == columns.end()) return found - columns.begin();
    reject_at({path}, "columns {} and {} are both called {}; give {} a number", found - columns.begin() + 1,
              other - columns.begin() + 1, excerpt(column), option);
  }
  const std::size_t number = parse_index(column).value_or(0);
  if (number < 1 || number > columns.size()) {
    reject_at({path}, "has no column {} for {}; its columns are {}", excerpt(column), option,
              column_list(columns));
  }
  return number - 1;
}

void BlankTexts::count(const RecordBatch& batch) {
  for (std::size_t record = 0; record < batch.size(); ++record) {
    if (trim(batch[record][0]).empty() && count_++ == 0) first_ = batch.places[record];
  }
}

void BlankTexts::warn(const RecordReader& reader, std::string_view records, Warnings& warnings) const {
  if (count_ == 0 || reader.is_held()) return;
  warnings.add(first_, fmt::format("{} without text, kept as empty ones: {}", records, count_));
}

std::unique_ptr<RecordReader> open_lines(TextFile file) {
  return std::make_unique<LineReader>(std::move(file));
}

std::unique_ptr<RecordReader> open_delimited(TextFile file, const TableOptions& options) {
  const TableHead head = detect_layout(file.peek(), options);
  if (head.start.width == 0) reject_at({file.path()}, "is empty");
  TableLayout layout(file, head);
  return std::make_unique<DelimitedReader>(std::move(file), std::move(layout));
}

std::unique_ptr<RecordReader> open_held(const std::string& name, std::vector<HeldColumn> columns) {
  return std::make_unique<HeldReader>(name, std::move(columns));
}

}  // namespace equirun::io
