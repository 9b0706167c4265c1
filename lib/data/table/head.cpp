#include "lib/data/table/head.hpp"

namespace equirun::table {

Head::Head(std::string_view text, io::Dialect how) : dialect(how), notation(how.delimiter) {
  constexpr std::size_t observed_values = 5'000;
  std::size_t observed = 0;
  for (std::string_view rest = text; !rest.empty();) {
    Record record;
    record.start = text.size() - rest.size();
    io::take_record(rest, dialect, record, strings_);
    record.end = text.size() - rest.size();
    if (record.filled() == 0) continue;
    record.comment = is_comment(text.substr(record.start, record.end - record.start));
    // NumPy writes its header as a comment.
    if (record.comment && record.values[0].starts_with("# ")) record.values[0].remove_prefix(2);
    if (dialect.delimiter == ' ' && record.values[0] == "#" && record.filled() > 1)
      record.values.erase(record.values.begin());
    for (const std::string_view value : record.values) {
      if (!record.comment && observed++ < observed_values) notation.observe(value);
    }
    records.push_back(std::move(record));
  }
}

std::optional<std::size_t> Head::find_header(std::size_t first_row, std::size_t width) const {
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

}  // namespace equirun::table
