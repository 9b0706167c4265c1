#include "lib/data/io/fields.hpp"

#include <algorithm>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

constexpr std::size_t npos = std::string_view::npos;

struct QuotedField {
  std::size_t close = npos;  ///< The closing quote.
  std::size_t end = npos;    ///< The delimiter or line end, if only padding lies between.
  bool doubled = false;
};

QuotedField scan_quoted(std::string_view text, std::size_t open, char delimiter) {
  QuotedField field{.close = text.find('"', open + 1)};
  while (field.close != npos && text.substr(field.close + 1).starts_with('"')) {
    field.doubled = true;
    field.close = text.find('"', field.close + 2);
  }
  if (field.close == npos) return field;
  for (field.end = field.close + 1; field.end < text.size(); ++field.end) {
    if (text[field.end] == delimiter || text[field.end] == '\n') break;
    if (!is_space(text[field.end])) return {.close = field.close};
  }
  return field;
}

std::string undouble_quotes(std::string_view text) {
  std::string result;
  for (std::size_t quote = text.find('"'); quote != npos; quote = text.find('"')) {
    result += text.substr(0, quote + 1);
    text.remove_prefix(quote + 2);
  }
  return result += text;
}

void split_at_blanks(std::string_view line, Fields& fields, std::deque<std::string>& strings) {
  for (std::string_view token = take_token(line); !token.empty(); token = take_token(line)) {
    if (fields.values.size() > max_fields) return;
    if (token.front() == '"') {
      const std::string_view rest(token.data(), line.data() + line.size());
      const QuotedField field = scan_quoted(rest, 0, ' ');
      if (field.close != npos && (field.close + 1 == rest.size() || is_space(rest[field.close + 1]))) {
        const std::string_view inside = rest.substr(1, field.close - 1);
        token = trim(field.doubled ? strings.emplace_back(undouble_quotes(inside)) : inside);
        line = rest.substr(field.close + 1);
        fields.quoted = true;
      } else if (fields.misquoted.empty()) {
        fields.misquoted = token;
      }
    }
    fields.values.emplace_back(token.data(), token.size());
  }
}

}  // namespace

std::size_t Fields::filled() const {
  std::size_t count = values.size();
  while (count > 0 && values[count - 1].empty()) --count;
  return count;
}

void take_record(std::string_view& text, Dialect dialect, Fields& fields, std::deque<std::string>& strings) {
  fields.values.clear();
  fields.line_feeds = 1;
  fields.quoted = false;
  fields.misquoted = {};
  if (dialect.delimiter == ' ') return split_at_blanks(take_until(text, '\n'), fields, strings);
  const auto line_end_from = [&](std::size_t at) { return std::min(text.find('\n', at), text.size()); };

  std::size_t line_end = line_end_from(0);
  for (std::size_t at = 0; at <= line_end; ++at) {
    if (fields.values.size() == max_fields) {
      fields.values.push_back(text.substr(at, line_end - at));
      break;
    }
    while (at < line_end && text[at] == ' ') ++at;
    const bool opens = dialect.quotes && at < line_end && text[at] == '"';
    const QuotedField field = opens ? scan_quoted(text, at, dialect.delimiter) : QuotedField{};
    if (field.end == npos) {
      const std::size_t end = std::min(text.substr(0, line_end).find(dialect.delimiter, at), line_end);
      fields.values.push_back(trim(text.substr(at, end - at)));
      if (opens && fields.misquoted.empty()) fields.misquoted = fields.values.back();
      at = end;
      continue;
    }
    const std::string_view inside = text.substr(at + 1, field.close - at - 1);
    fields.values.push_back(trim(field.doubled ? strings.emplace_back(undouble_quotes(inside)) : inside));
    fields.quoted = true;
    at = field.end;
    if (at > line_end) {
      fields.line_feeds += count_lines(inside);
      line_end = line_end_from(at);
    }
  }
  text.remove_prefix(std::min(line_end + 1, text.size()));
}

void check_width(std::size_t width, Place place) {
  if (width > max_fields) reject_at(place, "has more than the limit of {} columns", max_fields);
}

void check_record(const Fields& fields, Dialect dialect, std::size_t width, std::size_t needed, Place place) {
  // Many programs write tab-separated text without quoting it, so there a stray quote is only text.
  if (!fields.misquoted.empty() && dialect.delimiter != '\t') {
    reject_at(place,
              "the field {} opens a quote that does not close at its end; a quote inside quotes is doubled",
              excerpt(fields.misquoted));
  }
  check_width(fields.filled(), place);
  if (fields.filled() > width) {
    reject_at(
        place,
        "has {} fields where the table has {}, the last being {}; check the quotes and " OPTION("delimiter"),
        fields.filled(), width, excerpt(fields.values[fields.filled() - 1]));
  }
  if (fields.values.size() < needed) {
    reject_at(place, "has only {} of the table's {} fields, the last being {}", fields.values.size(), width,
              excerpt(fields.values.back()));
  }
}

std::size_t records_end(std::string_view text, Dialect dialect) {
  text = text.substr(0, lines_end(text));
  if (!dialect.quotes || dialect.delimiter == ' ') return text.size();
  std::size_t record = 0;
  for (std::size_t at = 0, quote = text.find('"'); quote != npos; quote = text.find('"', at)) {
    const std::size_t feed = text.substr(at, quote - at).rfind('\n');
    if (feed != npos) record = at + feed + 1;
    at = quote + 1;
    const std::size_t before = text.substr(0, quote).find_last_not_of(' ');
    if (before != npos && text[before] != dialect.delimiter && text[before] != '\n') continue;
    const QuotedField field = scan_quoted(text, quote, dialect.delimiter);
    if (field.close == npos) return record;
    if (field.end != npos) at = field.end;
  }
  return text.size();
}

}  // namespace equirun::io
