#include "lib/data/io/table_layout.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/normal_form.hpp"

namespace equirun::io {
namespace {

constexpr std::size_t sample_rows = 200;
constexpr std::size_t max_title_rows = 20;

struct Row : Fields {
  std::string_view text;
};

template <class Items, class Test>
std::size_t count(const Items& items, Test test) {
  return std::count_if(items.begin(), items.end(), test);
}

bool is_number(std::string_view value) {
  std::string dotted(value.substr(0, 32));
  std::replace(dotted.begin(), dotted.end(), ',', '.');
  return value.size() <= 32 && parse_number(dotted);
}

bool could_be_name(std::string_view value) {
  return value.size() <= 40 && count(value, is_space) < 4 && !is_number(value);
}

/// The first records of a file, as one dialect would split them.
class Sample {
 public:
  Sample(std::string_view head, Dialect dialect, const TableOptions& options)
      : head_(head), dialect_(dialect) {
    split();
    // Quoted or not, a tab-separated file is one or the other throughout.
    if (dialect.delimiter == '\t' && misquoted() > 0) {
      dialect_.quotes = false;
      split();
    }
    if (!rows_.empty()) find_first_row(options);
  }

  [[nodiscard]] bool splits() const { return width_ > 1; }

  /// Higher is likelier.
  [[nodiscard]] auto rank() const {
    const double agreement = static_cast<double>(agreeing()) / static_cast<double>(rows_.size() + 1);
    return std::tuple(named_, splits(), agreement, misquoted() == 0);
  }

  [[nodiscard]] TableLayout layout(const TableOptions& options) const {
    if (rows_.empty()) return {.dialect = dialect_};
    const Row& first = rows_[first_];
    TableLayout layout{.dialect = dialect_,
                       .title_bytes = static_cast<std::size_t>(first.text.data() - head_.data()),
                       .first_row_bytes = first.text.size(),
                       .first_row = {first.values.begin(), first.values.end()}};
    layout.first_row.resize(width_);

    const bool names = count(first.values, could_be_name) == first.values.size() && !first_row_recurs();
    layout.header = options.header.value_or(named_ || names);
    layout.header_is_guess = !options.header && !named_ && !(names && has_numeric_column());

    if (width_ < 2 || body().empty() || first_ > body().size() + 1) return layout;
    layout.regular = count(body(), [&](const Row& row) { return agrees(row); }) * 10 >= body().size() * 9;
    // Prose has a space after its commas, and tabs only to indent.
    const std::size_t tight = count(body(), [&](const Row& row) { return is_tight(row); });
    const bool tight_header = names && first.filled() > 1 && is_tight(first);
    if (layout.regular) {
      const bool quoted = count(body(), [](const Row& row) { return row.quoted && row.filled() > 1; }) > 0;
      layout.convincing =
          tight_header || tight * 10 >= body().size() * 9 || (names && quoted) || has_numeric_column();
    } else {
      // Text with commas that nobody quoted, under a header such as id,text.
      layout.convincing =
          tight_header && first.text.find(' ') == std::string_view::npos && tight * 2 >= body().size();
    }
    return layout;
  }

 private:
  void split() {
    rows_.clear();
    // The head may stop inside a quoted field, which is no fault of the file.
    const std::size_t whole = head_.size() > TextFile::chunk_bytes / 2 ? records_end(head_, dialect_) : 0;
    for (std::string_view rest = whole > 0 ? head_.substr(0, whole) : head_;
         !rest.empty() && rows_.size() < sample_rows;) {
      Row row;
      const char* const start = rest.data();
      take_record(rest, dialect_, row, strings_);
      row.text = {start, rest.data()};
      if (row.filled() > 0) rows_.push_back(std::move(row));
    }
  }

  void find_first_row(const TableOptions& options) {
    std::size_t usual = 0;
    std::size_t most = 0;
    for (const Row& row : rows_) {
      const std::size_t same =
          count(rows_, [&](const Row& other) { return other.values.size() == row.values.size(); });
      if (same > most || (same == most && usual == 1))
        std::tie(usual, most) = std::pair(row.values.size(), same);
    }
    std::size_t usual_filled = 0;
    for (const Row& row : rows_) {
      if (row.values.size() == usual) usual_filled = std::max(usual_filled, row.filled());
    }

    const bool may_have_header = options.header.value_or(true);
    const std::string known = folded(options.known_column);
    const auto has_name = [&](const Row& row) {
      const auto matches = [&](std::string_view value) {
        return value.size() <= 4 * known.size() && folded(value) == known;
      };
      return may_have_header && !options.known_column.empty() && !is_number(options.known_column) &&
             count(row.values, matches) > 0;
    };
    // A spreadsheet pads a title with delimiters, so its width alone does not tell it from a header.
    const auto spans_table = [&](const Row& row) {
      if (may_have_header && row.filled() == 1 && usual_filled > 1) return false;
      return row.values.size() == usual || row.filled() >= usual_filled;
    };
    const auto find = [&](auto test) {
      const auto end =
          rows_.begin() + static_cast<std::ptrdiff_t>(std::min(rows_.size(), max_title_rows + 1));
      const auto found = std::find_if(rows_.begin(), end, test);
      first_ = found == end ? 0 : found - rows_.begin();
      return found != end;
    };
    named_ = find([&](const Row& row) { return has_name(row) && spans_table(row); }) || find(has_name);
    if (!named_) find(spans_table);
    width_ = std::max(rows_[first_].filled(), std::min(rows_[first_].values.size(), usual));
  }

  [[nodiscard]] std::span<const Row> body() const { return std::span(rows_).subspan(first_ + 1); }

  [[nodiscard]] bool agrees(const Row& row) const {
    return row.values.size() >= width_ && row.filled() <= width_;
  }

  [[nodiscard]] std::size_t agreeing() const {
    return count(rows_, [&](const Row& row) { return agrees(row); });
  }

  [[nodiscard]] std::size_t misquoted() const {
    return count(rows_, [](const Row& row) { return !row.misquoted.empty(); });
  }

  /// Whether some delimiter has no space after it, other than in 1,000 or at the end of reported speech.
  [[nodiscard]] bool is_tight(const Row& row) const {
    const std::string_view text = trim(row.text);
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
      if (text[at] != dialect_.delimiter || is_space(text[at + 1])) continue;
      if (text[at + 1] == '"' && (!row.quoted || !row.misquoted.empty())) continue;
      if (text[at] != ',' || !is_digit(text[at - 1]) || !is_digit(text[at + 1])) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_numeric_column() const {
    for (std::size_t column = 0; column < width_; ++column) {
      const auto numeric = [&](const Row& row) {
        return column < row.values.size() && is_number(row.values[column]);
      };
      if (count(body(), numeric) * 10 > body().size() * 8) return true;
    }
    return false;
  }

  [[nodiscard]] bool first_row_recurs() const {
    const std::vector<std::string_view>& first = rows_[first_].values;
    return count(body(), [&](const Row& row) {
             if (row.values == first) return false;  // The header again, where files were joined.
             for (std::size_t column = 0; column < std::min(first.size(), row.values.size()); ++column) {
               if (!first[column].empty() && first[column] == row.values[column]) return true;
             }
             return false;
           }) > 0;
  }

  std::string_view head_;
  Dialect dialect_;
  std::deque<std::string> strings_;
  std::vector<Row> rows_;  ///< Without the blank ones.
  std::size_t first_ = 0;
  std::size_t width_ = 0;
  bool named_ = false;  ///< The first row has the known column.
};

}  // namespace

TableLayout detect_layout(std::string_view head, const TableOptions& options) {
  // Excel takes a first line of "sep=;" as the delimiter. It is then skipped like any title.
  const bool declared = head.starts_with("sep=") && head.size() > 5 && head[5] == '\n';
  if (options.delimiter || declared) {
    return Sample(head, {options.delimiter ? *options.delimiter : head[4]}, options).layout(options);
  }
  auto best = std::make_unique<Sample>(head, Dialect{','}, options);
  // Commas are the likeliest to be part of a value, so they lose a tie between real splits.
  for (const char delimiter : {'|', ';', '\t'}) {
    auto other = std::make_unique<Sample>(head, Dialect{delimiter}, options);
    if (other->splits() && other->rank() >= best->rank()) best = std::move(other);
  }
  return best->layout(options);
}

}  // namespace equirun::io
