// The parts of an xlsx workbook that the cells of its sheets refer to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/data/io/xml_archive.hpp"

namespace equirun::io {

/// Gathers the text of a cell, or of a shared string, from its runs.
class CellText {
 public:
  void open(std::string_view name);
  void text(std::string_view part, const XmlArchive& archive);
  void close(std::string_view name);
  /// Gives what was gathered since the last call.
  std::string take();

 private:
  std::string text_;
  bool inside_ = false;
  bool phonetic_ = false;  ///< Inside a Japanese reading aid, which is not part of the value.
};

struct Workbook {
  struct Sheet {
    std::string name;
    std::string member;
  };

  explicit Workbook(const XmlArchive& archive);

  /// A cell's number as text: in ISO 8601 if its `style` shows a date or a time.
  [[nodiscard]] std::string number_text(std::string stored, std::size_t style) const;

  std::vector<Sheet> sheets;  ///< Without hidden sheets and charts.
  std::vector<std::string> strings;
  std::vector<bool> date_styles;
  bool from_1904 = false;
};

}  // namespace equirun::io
