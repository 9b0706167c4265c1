#include "lib/data/io/workbook.hpp"

#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "lib/base/number.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::io {
namespace {

/// A small archive can unpack to far more than any real workbook holds.
constexpr std::size_t max_part_bytes = std::size_t{1} << 30;

/// Shows `visit` each opening tag of a part, if the workbook has that part.
void visit_tags(const XmlArchive& archive, const std::string& member,
                std::function<void(const XmlTag&)> visit) {
  struct Visitor final : XmlHandler {
    void open(const XmlTag& tag) override { visit(tag); }
    std::function<void(const XmlTag&)> visit;
  } visitor;
  visitor.visit = std::move(visit);
  if (archive.has(member)) archive.parse(member, visitor);
}

class SharedStrings final : public XmlHandler {
 public:
  SharedStrings(const XmlArchive& archive, std::vector<std::string>& strings)
      : archive_(archive), strings_(strings) {}

  void open(const XmlTag& tag) override { text_.open(tag.name); }
  void text(std::string_view part) override { text_.text(part, archive_); }
  void close(std::string_view name) override {
    text_.close(name);
    if (name != "si") return;
    size_bytes_ += sizeof(std::string) + strings_.emplace_back(text_.take()).size();
    if (size_bytes_ > max_part_bytes)
      reject_at({archive_.path()}, "holds more text than the limit of {} GiB; save it as CSV",
                max_part_bytes >> 30);
  }

 private:
  const XmlArchive& archive_;
  std::vector<std::string>& strings_;
  CellText text_;
  std::size_t size_bytes_ = 0;
};

/// Whether a format such as d/m/yy shows a date or a time of day. [h]:mm is a duration, and stays a number.
bool shows_date(std::string_view code) {
  while (!code.empty()) {
    const char next = to_lower(code.front());
    code.remove_prefix(1);
    if (next == 'y' || next == 'm' || next == 'd' || next == 'h' || next == 's') return true;
    if (next == '"') take_until(code, '"');
    if (next == '[' && to_lower(take_until(code, ']')).find_first_not_of("hms") == std::string::npos)
      return false;
    if ((next == '\\' || next == '_' || next == '*') && !code.empty()) code.remove_prefix(1);
  }
  return false;
}

bool is_built_in_date(std::uint64_t id) {
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || id == 45 || id == 47 || (id >= 50 && id <= 58);
}

std::vector<bool> read_date_styles(const XmlArchive& archive, const std::string& member) {
  std::map<std::uint64_t, bool> custom;
  std::vector<bool> styles;
  bool for_cells = false;
  visit_tags(archive, member, [&](const XmlTag& tag) {
    const std::uint64_t id = parse_index(tag.attribute("numFmtId")).value_or(0);
    if (tag.name == "numFmt") custom.emplace(id, shows_date(tag.attribute("formatCode")));
    if (tag.name.ends_with("Xfs")) for_cells = tag.name == "cellXfs";
    if (tag.name == "xf" && for_cells)
      styles.push_back(custom.contains(id) ? custom[id] : is_built_in_date(id));
  });
  return styles;
}

std::string date_text(double days, bool from_1904) {
  using namespace std::chrono;
  const sys_seconds time =
      sys_days(from_1904 ? 1904y / 1 / 1 : 1899y / 12 / 30) + seconds(std::llround(days * 86'400));
  const sys_days midnight = floor<std::chrono::days>(time);
  const hh_mm_ss clock(time - midnight);
  std::string text = fmt::format("{:02}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(),
                                 clock.seconds().count());
  if (days < 1) return text;
  const year_month_day date(midnight);
  return fmt::format("{}-{:02}-{:02}{}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), time == midnight ? "" : ' ' + text);
}

}  // namespace

void CellText::open(std::string_view name) {
  phonetic_ = phonetic_ || name == "rPh";
  inside_ = !phonetic_ && (name == "t" || name == "v");
}

void CellText::text(std::string_view part, const XmlArchive& archive) {
  if (inside_) text_ += part;
  if (text_.size() > TextFile::max_record_bytes)
    archive.reject_damage("a cell is far longer than a sheet allows");
}

void CellText::close(std::string_view name) {
  phonetic_ = phonetic_ && name != "rPh";
  inside_ = false;
}

std::string CellText::take() {
  // Characters that XML cannot hold are written as _x000D_. That one, before a line feed, is simply dropped.
  std::string text;
  std::string_view rest = text_;
  for (std::size_t at = rest.find("_x"); at != std::string_view::npos; at = rest.find("_x")) {
    std::uint16_t code = 0;
    const char* const digits = rest.data() + at + 2;
    const bool escape = at + 6 < rest.size() && digits[4] == '_' &&
                        std::from_chars(digits, digits + 4, code, 16).ptr == digits + 4 && code < 0x80;
    text += rest.substr(0, escape ? at : at + 2);
    if (escape && code != '\r') text += static_cast<char>(code);
    rest.remove_prefix(at + (escape ? 7 : 2));
  }
  text += rest;
  text_.clear();
  return text;
}

Workbook::Workbook(const XmlArchive& archive) {
  std::map<std::string, std::string, std::less<>> worksheets;
  visit_tags(archive, "xl/_rels/workbook.xml.rels", [&](const XmlTag& tag) {
    const std::string_view type = tag.attribute("Type");
    const std::string target(tag.attribute("Target"));
    const std::string member = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    if (type.ends_with("/worksheet")) worksheets.emplace(tag.attribute("Id"), member);
    if (type.ends_with("/styles")) date_styles = read_date_styles(archive, member);
    if (type.ends_with("/sharedStrings") && archive.has(member)) {
      SharedStrings handler(archive, strings);
      archive.parse(member, handler);
    }
  });
  visit_tags(archive, "xl/workbook.xml", [&](const XmlTag& tag) {
    if (tag.attribute("date1904") == "1" || tag.attribute("date1904") == "true") from_1904 = true;
    const auto sheet = worksheets.find(tag.attribute("id"));
    if (tag.name == "sheet" && sheet != worksheets.end() && !tag.attribute("state").ends_with("idden"))
      sheets.push_back({std::string(tag.attribute("name")), sheet->second});
  });
}

std::string Workbook::number_text(std::string stored, std::size_t style) const {
  constexpr double last_day = 2'958'465;  // Of the year 9999.
  const std::optional<double> number = parse_number(stored);
  if (!number) return stored;
  if (style < date_styles.size() && date_styles[style] && *number >= 0 && *number <= last_day)
    return date_text(*number, from_1904);
  // Excel stores 5.1 as 5.0999999999999996, which is the same double.
  return stored.find('.') == std::string::npos ? stored : fmt::format("{}", *number);
}

}  // namespace equirun::io
