#include "lib/base/ascii.hpp"
#include "lib/data/io/records.hpp"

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

}  // namespace

std::unique_ptr<RecordReader> open_lines(TextFile file) {
  return std::make_unique<LineReader>(std::move(file));
}

}  // namespace equirun::io
