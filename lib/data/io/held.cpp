#include <simdjson.h>

#include "lib/data/io/records.hpp"

namespace equirun::io {
namespace {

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

  /// Holds the fields to what a file's decoder would let through.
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

std::unique_ptr<RecordReader> open_held(const std::string& name, std::vector<HeldColumn> columns) {
  return std::make_unique<HeldReader>(name, std::move(columns));
}

}  // namespace equirun::io
