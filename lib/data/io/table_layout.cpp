#include "lib/data/io/table_layout.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "lib/base/ascii.hpp"

namespace equirun::io {

std::optional<char> given_delimiter(std::string_view delimiter, std::string_view format) {
  if (delimiter.empty()) return format == "tsv" ? std::optional('\t') : std::nullopt;
  if (delimiter == "tab" || delimiter == "\\t" || delimiter == "\t") return '\t';
  require(delimiter.size() == 1 && delimiter != "\"" && !is_space(delimiter[0]),
          OPTION("delimiter") " {} must be \"tab\" or one ASCII character other than a space or a quote",
          excerpt(delimiter));
  return delimiter[0];
}

bool is_comment(std::string_view line) {
  // A spreadsheet's row may start with ;;; or #N/A, and a class may be called #1.
  if (line.starts_with(";;"))
    return line.substr(std::min(line.find_first_not_of(';'), line.size())).starts_with(' ');
  if (line.starts_with("//")) return true;
  if (!line.starts_with('#') && !line.starts_with('%')) return false;
  return line.size() == 1 || is_space(line[1]) || line[1] == line[0];
}

TableHead::TableHead(std::string_view head, Dialect how, bool with_comments, std::size_t most_records)
    : text(head), dialect(how), comments(with_comments) {
  // A long head may stop inside a quoted field, which is no fault of the file.
  const bool may_be_cut = text.size() > TextFile::chunk_bytes / 2 && text.ends_with('\n');
  const std::size_t whole = may_be_cut ? records_end(text, dialect) : 0;
  std::map<std::size_t, std::size_t> by_size;
  for (std::string_view rest = whole > 0 ? text.substr(0, whole) : text;
       !rest.empty() && records.size() < most_records;) {
    Record record;
    const char* const first = rest.data();
    take_record(rest, dialect, record, strings_);
    if (record.filled() == 0) continue;
    record.text = {first, rest.data()};
    record.comment = comments && is_comment(record.text);
    // NumPy writes its header as a comment.
    if (record.comment && record.values[0].starts_with("# ")) record.values[0].remove_prefix(2);
    if (dialect.delimiter == ' ' && record.values[0] == "#" && record.filled() > 1)
      record.values.erase(record.values.begin());
    // Titles are mostly one field, so that size loses a tie.
    const std::size_t size = record.values.size();
    const std::size_t count = record.comment ? 0 : ++by_size[size];
    if (count > by_size[usual_size] || (usual_size == 1 && count == by_size[1])) usual_size = size;
    records.push_back(std::move(record));
  }
}

Notation TableHead::notation() const {
  constexpr std::size_t observed_values = 5'000;
  Notation notation(dialect.delimiter);
  std::size_t observed = 0;
  for (const Record& record : records) {
    for (const std::string_view value : record.values) {
      if (!record.comment && observed++ < observed_values) notation.observe(value);
    }
  }
  return notation;
}

std::optional<std::size_t> TableHead::find_header(std::size_t first_row, std::size_t width) const {
  const bool blanks = dialect.delimiter == ' ';
  std::optional<std::size_t> best;
  std::size_t best_score = 0;
  for (std::size_t index = 0; index < first_row; ++index) {
    const Record& record = records[index];
    const std::size_t names = record.filled();
    const bool full = names == width || (names < width && 2 * names > width && record.values.size() >= width);
    const bool lacks_first = names + 1 == width && names > 1 && !record.comment;
    if (!full && !lacks_first) continue;
    const std::size_t score = record.comment ? names : width + names;
    // Split at blanks, any title may happen to fit, so there the nearest wins.
    if (score > best_score || (blanks && score == best_score)) {
      best = index;
      best_score = score;
    }
  }
  return best;
}

TableLayout::TableLayout(TextFile& file, const TableHead& head)
    : dialect(head.dialect), width(head.start.width), comments_(head.comments), warnings_(&file.warnings()) {
  check_width(width, {file.path()});
  const auto warn = [&](const TableHead::Record& record, const std::string& message) {
    warnings_->add({file.path(), file.line() + count_lines(head.above(record))}, message);
  };
  for (const TableHead::Record& title : std::span(head.records).first(head.start.record)) {
    const std::string_view words =
        title.filled() == 1 && title.values[0] != "sep=" ? title.values[0] : trim(title.text);
    warn(title,
         title.comment ? "skipped a comment" : fmt::format("skipped {}, above the table", excerpt(words)));
  }
  const TableHead::Record& first = head.records[head.start.record];
  if (head.start.guessed) {
    warn(first, head.start.header ? "taken as a header; if it is data, give " OPTION("header=no")
                                  : "taken as data; if it is a header, give " OPTION("header=yes"));
  }
  if (head.start.header) {
    header_.assign(first.values.data(), first.values.data() + first.filled());
    names = header_;
    if (first.values.size() + 1 == width) {
      warn(first, "the header is one name short, so the first column is called 1");
      names.emplace(names.begin());
    }
    names.resize(width);
  }
  file.skip(head.above(first).size() + (head.start.header ? first.text.size() : 0));
}

bool TableLayout::take_row(std::string_view& text, std::size_t needed, Place place, Fields& fields,
                           std::deque<std::string>& strings) const {
  const auto skip = [&](const char* warning) {
    warnings_->add(place, warning);
    return false;
  };
  const std::string_view line = text;
  take_record(text, dialect, fields, strings);
  const std::span values = std::span(fields.values).first(fields.filled());
  // With one column, an empty line may be a missing value, and "" is one.
  if (values.empty() && width > 1 && fields.values.size() <= 1) return false;
  if (values.empty() && !(width == 1 && fields.quoted)) return skip("skipped a blank row");
  if (comments_ && fields.values.size() != width && is_comment(line)) return skip("skipped a comment");
  if (width > 1 && std::ranges::equal(values, header_)) return skip("skipped a repeat of the header");
  check_record(fields, dialect, width, needed, place);
  return true;
}

TextFile::RecordsEnd TableLayout::whole_records() const {
  return [how = dialect](std::string_view text) { return records_end(text, how); };
}

}  // namespace equirun::io
