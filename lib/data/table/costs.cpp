#include <algorithm>
#include <cfloat>
#include <equirun/table.hpp>

#include "lib/base/ascii.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/io/table_layout.hpp"
#include "lib/data/table/labels.hpp"

namespace equirun {
namespace table {
namespace {

/// Reads a table of costs. The number of classes is known, which tells its labels from its costs.
class CostReader {
  using Record = io::TableHead::Record;

 public:
  CostReader(const std::string& path, const TableSchema& schema, io::Warnings& warnings)
      : path_(path),
        text_(read_all(path, schema.classes.size(), warnings)),
        head_(text_, dialect_of(text_), true, SIZE_MAX),
        notation_(head_.notation()),
        size_(schema.classes.size()),
        class_indices_(index_labels(schema.classes)),
        plain_order_(schema.class_order()) {
    for (const Record& record : head_.records) {
      if (!record.comment) records_.push_back(&record);
    }
  }

  Matrix read(io::Warnings& warnings) {
    while (records_.size() > size_ && is_title(*records_.front())) {
      warnings.add(place_of(*records_.front()), "skipped a line above the costs");
      records_.erase(records_.begin());
    }
    if (records_.empty()) io::reject_at({path_}, "has no costs");
    const Record& top = *records_.front();
    const bool has_header = is_header(top);
    const std::span rows = std::span(records_).subspan(has_header ? 1 : 0);
    if (rows.size() != size_) {
      io::reject_at(place_of(*records_.back()), "has {} rows of costs, but there are {} classes", rows.size(),
                    size_);
    }
    const std::vector<std::uint32_t> predicted = has_header ? classes_of(top) : plain_order_;
    const std::size_t lead = rows.front()->filled() > size_ ? 1 : 0;
    for (const Record* row : rows) {
      if (row->filled() == lead + size_) continue;
      io::reject_at(place_of(*row), "has {} costs, the last being {}, but there are {} classes",
                    row->filled() - lead, io::excerpt(row->values[row->filled() - 1]), size_);
    }

    Matrix costs(size_, size_);
    std::vector<bool> seen(size_);
    for (std::size_t index = 0; index < size_; ++index) {
      const Record& row = *rows[index];
      const std::uint32_t truth = lead > 0 ? class_of(row, 0, seen) : predicted[index];
      for (std::size_t column = 0; column < size_; ++column)
        costs.row(truth)[predicted[column]] = cost_of(row, lead + column);
    }
    return costs;
  }

 private:
  static std::string read_all(const std::string& path, std::size_t classes, io::Warnings& warnings) {
    constexpr std::size_t other_lines = 1000;
    io::TextFile file =
        io::open_text_or_sheet(io::open_decompressed(path), path, {.has_option = false}, warnings);
    const std::string_view text = file.peek_lines(2 * classes + other_lines);
    if (io::count_lines(text) == 2 * classes + other_lines)
      io::reject_at({path}, "has far more lines than the costs of {} classes take", classes);
    return std::string(text);
  }

  [[nodiscard]] bool is_title(const Record& top) const {
    if (top.filled() >= size_ && records_.size() <= size_ + 1) return false;
    const std::string_view last = top.values[top.filled() - 1];
    return !notation_.parse(top.values.front()).is_number() && !find_class(top.values.front()) &&
           !find_class(last);
  }

  /// The class of that name, or else the only one whose name differs just in case or Unicode form.
  [[nodiscard]] std::optional<std::uint32_t> find_class(std::string_view value) const {
    std::string scratch;
    const std::string_view label = label_of(notation_.parse(value), scratch);
    if (const auto found = class_indices_.find(label); found != class_indices_.end()) return found->second;
    const std::string wanted = io::folded(label);
    const auto alike = [&](const auto& entry) { return io::folded(entry.first) == wanted; };
    if (std::ranges::count_if(class_indices_, alike) != 1) return std::nullopt;
    return std::ranges::find_if(class_indices_, alike)->second;
  }

  /// Classes may be numbers, and then only the count of rows tells.
  [[nodiscard]] bool is_header(const Record& top) const {
    const Cell first = notation_.parse(top.values.front());
    const Cell last = notation_.parse(top.values[top.filled() - 1]);
    if (first.is_number()) return records_.size() == size_ + 1 && top.filled() == size_;
    return first.text.empty() || !last.is_number() || records_.size() > size_;
  }

  static io::Dialect dialect_of(std::string_view text) {
    const io::TableHead head = io::detect_layout(text, {});
    return head.start.width > 1 ? head.dialect : io::Dialect{' '};
  }

  [[nodiscard]] io::Place place_of(const Record& record) const {
    return {path_, 1 + io::count_lines(head_.above(record))};
  }

  std::uint32_t class_of(const Record& record, std::size_t column, std::vector<bool>& seen) const {
    const std::string_view value = record.values[column];
    const std::optional<std::uint32_t> found = find_class(value);
    if (!found) io::reject_at(place_of(record), "{} is not one of the classes", io::excerpt(value));
    if (seen[*found]) io::reject_at(place_of(record), "the class {} comes twice", io::excerpt(value));
    seen[*found] = true;
    return *found;
  }

  /// The header may have a corner above the column of classes.
  [[nodiscard]] std::vector<std::uint32_t> classes_of(const Record& header) const {
    if (header.filled() != size_ && header.filled() != size_ + 1)
      io::reject_at(place_of(header), "names {} classes, but there are {}", header.filled(), size_);
    std::vector<bool> seen(size_);
    std::vector<std::uint32_t> classes;
    for (std::size_t column = header.filled() - size_; column < header.filled(); ++column)
      classes.push_back(class_of(header, column, seen));
    return classes;
  }

  [[nodiscard]] float cost_of(const Record& row, std::size_t column) const {
    const double cost = notation_.parse(row.values[column]).number;
    if (!(cost >= 0 && cost <= FLT_MAX)) {
      io::reject_at(place_of(row), "the cost {} is not a finite number of at least 0",
                    io::excerpt(row.values[column]));
    }
    return static_cast<float>(cost);
  }

  std::string path_;
  std::string text_;
  io::TableHead head_;
  io::Notation notation_;
  std::vector<const Record*> records_;
  std::size_t size_;
  LabelMap<std::uint32_t> class_indices_;
  std::vector<std::uint32_t> plain_order_;
};

}  // namespace
}  // namespace table

Matrix read_costs(const std::string& path, const TableSchema& schema, const Warn& warn) {
  require(schema.task == Task::classify && !schema.classes.empty(),
          OPTION("costs") " applies only to a model with classes");
  io::Warnings warnings;
  Matrix costs = table::CostReader(path, schema, warnings).read(warnings);
  warnings.report(warn);
  return costs;
}

}  // namespace equirun
