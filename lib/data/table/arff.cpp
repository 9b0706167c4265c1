#include <algorithm>
#include <deque>
#include <set>

#include "lib/base/number.hpp"
#include "lib/data/table/formats.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

/// Takes apart one line of ARFF, whose values are in either kind of quotes or bare.
class ArffLine {
 public:
  ArffLine(std::string_view text, io::Place place, std::deque<std::string>& strings)
      : rest_(text), place_(place), strings_(strings) {}

  [[nodiscard]] io::Place place() const { return place_; }

  bool ended() {
    rest_ = io::trim(rest_);
    return rest_.empty() || rest_.front() == '%';
  }

  bool accept(char mark) {
    if (ended() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// A bare value ends at any of `stops`.
  std::string_view value(std::string_view stops) {
    if (ended()) return {};
    if (rest_.front() == '\'' || rest_.front() == '"') return io::trim(quoted());
    const std::string_view bare = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(bare.size());
    return io::trim(bare);
  }

  std::string_view word() { return value(" \t,{}"); }

  void expect_end() {
    if (!ended()) io::reject_at(place_, "has {} where the line should end", io::excerpt(rest_));
  }

 private:
  std::string_view quoted() {
    std::string& text = strings_.emplace_back();
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      if (rest_[at] == rest_.front()) {
        rest_.remove_prefix(at + 1);
        return text;
      }
      const bool escaped = rest_[at] == '\\' && at + 1 < rest_.size();
      const char next = rest_[escaped ? ++at : at];
      text += !escaped ? next : next == 'n' ? '\n' : next == 't' ? '\t' : next == 'r' ? '\r' : next;
    }
    io::reject_at(place_, "the value {} opens a quote that does not close", io::excerpt(rest_));
  }

  std::string_view rest_;
  io::Place place_;
  std::deque<std::string>& strings_;
};

class ArffSource final : public Source {
 public:
  explicit ArffSource(io::TextFile file) : Source(file.path()), text_(std::move(file)) {
    heading_.description = "ARFF";
    heading_.named = true;
    while (true) {
      std::optional<ArffLine> line = next_line(true);
      if (!line) io::reject_at({heading_.path}, "has no @data line");
      const std::string keyword = io::to_lower(line->word());
      if (keyword == "@data") break;
      if (keyword == "@attribute") {
        declare(*line);
      } else if (keyword != "@relation") {
        io::reject_at(line->place(), "has {} where @attribute or @data should be", io::excerpt(keyword));
      }
    }
    if (nominals_.empty()) io::reject_at({heading_.path}, "has no @attribute line");
    set_width(nominals_.size());
  }

  bool next(Row& row, bool wait) override {
    std::optional<ArffLine> line = next_line(wait);
    if (!line) return false;
    row.line = line->place().line;
    row.cells.clear();
    if (line->accept('{')) {
      read_sparse(*line, row);
    } else {
      read_dense(*line, row);
    }
    line->expect_end();
    return true;
  }

  [[nodiscard]] double share_read() const override { return text_.file.share_read(); }

 private:
  struct Nominal {
    std::string first;  ///< What a sparse row means by leaving the attribute out.
    std::set<std::string, std::less<>> labels;
  };

  std::optional<ArffLine> next_line(bool wait) {
    std::string_view text;
    io::Place place{heading_.path};
    if (!text_.take_line(text, place.line, '%', wait)) return std::nullopt;
    strings_.clear();
    return ArffLine(text, place, strings_);
  }

  void declare(ArffLine& line) {
    if (nominals_.size() == max_columns) set_width(max_columns + 1);
    heading_.names.emplace_back(line.word());
    Nominal& nominal = nominals_.emplace_back();
    if (line.accept('{')) {
      do {
        const std::string_view label = label_of(parse_cell(line.value(",}")), scratch_);
        if (nominal.labels.empty()) nominal.first = label;
        nominal.labels.emplace(label);
      } while (line.accept(','));
      if (!line.accept('}')) io::reject_at(line.place(), "the list of values lacks its }}");
      heading_.types.push_back(Heading::Type::category);
      return;
    }
    const std::string type = io::to_lower(line.value(" \t[%"));
    const bool number = type == "numeric" || type == "real" || type == "integer";
    if (!number && type != "string" && type != "date") {
      io::reject_at(line.place(), "the type {} cannot be read; use numeric, string, date or a list of values",
                    io::excerpt(type));
    }
    heading_.types.push_back(number ? Heading::Type::number : Heading::Type::category);
  }

  Cell cell_of(std::string_view value, std::size_t column, io::Place place) {
    const Cell cell = parse_cell(value);
    const Nominal& nominal = nominals_[column];
    if (!nominal.labels.empty() && !cell.is_blank() && !nominal.labels.contains(label_of(cell, scratch_))) {
      io::reject_at(place, "the attribute {} has {}, which its declaration does not list",
                    io::excerpt(heading_.names[column]), io::excerpt(value));
    }
    return cell;
  }

  void read_dense(ArffLine& line, Row& row) {
    fields_.values.clear();
    do {
      fields_.values.push_back(line.value(",\t%"));
      io::check_width(fields_.values.size(), line.place());
    } while (line.accept(',') || !line.ended());
    io::check_record(fields_, {}, nominals_.size(), nominals_.size(), line.place());
    for (std::size_t column = 0; column < nominals_.size(); ++column)
      row.cells.push_back(cell_of(fields_.values[column], column, line.place()));
  }

  void read_sparse(ArffLine& line, Row& row) {
    for (const Nominal& nominal : nominals_)
      row.cells.push_back(nominal.labels.empty() ? Cell{0} : parse_cell(nominal.first));
    for (; !line.accept('}'); line.accept(',')) {
      const std::string_view index = line.word();
      const std::optional<std::uint64_t> column = io::parse_index(index);
      if (!column || *column >= nominals_.size()) {
        io::reject_at(line.place(), "has {} where an index from 0 to {}, or }}, should be",
                      io::excerpt(index), nominals_.size() - 1);
      }
      row.cells[*column] = cell_of(line.value(",}"), *column, line.place());
    }
  }

  TextCursor text_;
  std::vector<Nominal> nominals_;  ///< For each attribute; without labels if it lists none.
  io::Fields fields_;
  std::deque<std::string> strings_;
  std::string scratch_;
};

}  // namespace

bool starts_arff(std::string_view line) {
  const std::string keyword = io::to_lower(io::take_token(line));
  return keyword == "@relation" || keyword == "@attribute";
}

std::unique_ptr<Source> open_arff(io::TextFile file) {
  return std::make_unique<ArffSource>(std::move(file));
}

}  // namespace equirun::table
