#include <simdjson.h>

#include <map>

#include "lib/base/ascii.hpp"
#include "lib/data/io/fields.hpp"
#include "lib/data/io/records.hpp"

namespace equirun::io {
namespace {

namespace dom = simdjson::dom;

/// Calls `use(object, place)` for each line of a chunk that is not blank.
template <class Use>
void for_each_object(Chunk& chunk, std::string_view file, Use use) {
  // The parser reads a little past the end of its input; with room there, it needs no copy.
  const std::size_t size = chunk.text.size();
  chunk.text.append(simdjson::SIMDJSON_PADDING, '\n');
  dom::parser parser;
  Place place{file, chunk.first_line};
  for (std::string_view rest(chunk.text.data(), size); !rest.empty(); ++place.line) {
    const std::string_view line = trim(take_until(rest, '\n'));
    if (line.empty()) continue;
    dom::object object;
    const simdjson::error_code error = parser.parse(line.data(), line.size(), false).get(object);
    if (error != simdjson::SUCCESS) {
      const bool array = line.starts_with('[');
      reject_at(place, "{} is not a JSON object on one line ({})", excerpt(line),
                array ? "jq -c '.[]' turns an array into JSON Lines" : simdjson::error_message(error));
    }
    use(object, place);
  }
}

/// Strings are given without quotes, null is empty, and the items of an array are joined by spaces.
void append_text(dom::element value, std::string& text) {
  std::string_view string;
  dom::array array;
  if (value.get(string) == simdjson::SUCCESS) {
    text += string;
  } else if (value.get(array) == simdjson::SUCCESS) {
    for (const dom::element item : array) append_text(item, text.empty() ? text : text += ' ');
  } else if (!value.is_null()) {
    text += simdjson::minify(value);
  }
}

class JsonLinesReader final : public RecordReader {
 public:
  explicit JsonLinesReader(TextFile file) : RecordReader(file.path()), file_(std::move(file)) {
    Chunk head{std::string(file_.peek()), file_.line()};
    for_each_object(head, path_, [&](dom::object object, Place /*place*/) { add_columns(object, "", ""); });
  }

  bool read(RecordBatch& batch) override { return file_.read(batch.chunk); }

  [[nodiscard]] double share_read() const override { return file_.share_read(); }

  void parse(RecordBatch& batch) const override {
    batch.clear();
    for_each_object(batch.chunk, path_, [&](dom::object object, Place place) {
      for (const std::size_t column : selected_) {
        std::string& text = batch.strings.emplace_back();
        dom::element value;
        if (object.at_pointer(pointers_.at(columns_[column])).get(value) == simdjson::SUCCESS) {
          append_text(value, text);
        } else {
          file_.warnings().add(place,
                               fmt::format("has no {}, which is taken as empty", excerpt(columns_[column])));
        }
        batch.fields.emplace_back(text);
      }
      batch.places.push_back(place);
    });
  }

 private:
  void add_columns(dom::object object, const std::string& prefix, const std::string& parent) {
    constexpr std::size_t max_name_bytes = 1024;
    for (const dom::key_value_pair member : object) {
      // Every nested name repeats those above it, so without this a small object could fill the memory.
      if (prefix.size() + member.key.size() > max_name_bytes) continue;
      const std::string name = prefix + std::string(member.key);
      std::string pointer = parent + '/';
      for (const char c : member.key) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
      dom::object nested;
      if (member.value.get(nested) == simdjson::SUCCESS) {
        add_columns(nested, name + '.', pointer);
      } else if (pointers_.try_emplace(name, pointer).second) {
        columns_.push_back(name);
        check_width(columns_.size(), {path_});
      }
    }
  }

  TextFile file_;
  std::map<std::string, std::string> pointers_;  ///< Each column's JSON Pointer (RFC 6901).
};

}  // namespace

std::unique_ptr<RecordReader> open_json_lines(TextFile file) {
  return std::make_unique<JsonLinesReader>(std::move(file));
}

}  // namespace equirun::io
