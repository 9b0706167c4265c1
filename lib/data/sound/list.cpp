// A table of recordings, with their labels and times.
#include <algorithm>
#include <filesystem>
#include <span>
#include <unordered_map>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/table_layout.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/data/sound/forms.hpp"

namespace equirun::audio {
namespace {

struct ListColumns {
  std::size_t path = 0;
  std::optional<std::size_t> label;
  std::optional<std::size_t> start;  ///< Both or neither.
  std::optional<std::size_t> end;
};

using Row = std::vector<std::string_view>;

std::size_t count_filled(const Row& row) {
  return row.size() - std::count(row.begin(), row.end(), std::string_view());
}

// The likeliest first.
constexpr std::string_view path_names =
    "path filepath file filename wav wavfile wavpath audio audiofile audiopath";
constexpr std::string_view label_names = "label word keyword class category target command text transcript";
constexpr std::string_view start_names = "start starttime starts startsec startseconds begin onset";
constexpr std::string_view end_names = "end endtime ends endsec endseconds stop";

/// The letters and digits in lower case, so that "Start (s)" and "start_s" both become "starts".
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if (io::is_alphanumeric(c)) letters += io::to_lower(c);
  }
  return letters;
}

std::optional<std::size_t> find_named(const Row& header, std::string_view names) {
  for (std::string_view name = io::take_token(names); !name.empty(); name = io::take_token(names)) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      if (letters_of(header[column]) == name) return column;
    }
  }
  return std::nullopt;
}

ListColumns columns_by_name(const Row& header, std::size_t path, io::Place place, io::Warnings& warnings) {
  ListColumns columns{path, find_named(header, label_names), find_named(header, start_names),
                      find_named(header, end_names)};
  if (columns.start.has_value() != columns.end.has_value()) {
    io::reject_at(place, "has the column {}, but none called {}",
                  io::excerpt(header[columns.start ? *columns.start : *columns.end]),
                  columns.start ? "end" : "start");
  }
  for (std::size_t column = 0; column < header.size(); ++column) {
    const std::string name = letters_of(header[column]);
    if (column != path && column != columns.label && column != columns.start && column != columns.end &&
        !header[column].empty() && find_named({header[column]}, "label path start end")) {
      io::reject_at(place, "has two columns called {}", io::excerpt(header[column]));
    }
    if (!columns.start && (name.starts_with("start") || name.starts_with("offset"))) {
      warnings.add(place, fmt::format("the column {} is not used; times are in seconds, under start and end",
                                      io::excerpt(header[column])));
    }
  }
  if (!columns.label && header.size() > (columns.start ? 3 : 1))
    warnings.add(place, "has no column called label, so the recordings have no labels");
  return columns;
}

ListColumns columns_by_order(std::span<const Row> rows, std::size_t path) {
  std::vector<std::size_t> others;
  std::vector<bool> times;
  for (std::size_t column = 0; others.size() < 3; ++column) {
    std::size_t present = 0;
    std::size_t filled = 0;
    std::size_t numbers = 0;
    for (const Row& row : rows) {
      if (column >= row.size()) continue;
      ++present;
      filled += row[column].empty() ? 0 : 1;
      numbers += parse_seconds(row[column]) ? 1 : 0;
    }
    if (present == 0) break;
    if (column == path || filled == 0) continue;
    others.push_back(column);
    times.push_back(2 * numbers >= filled);
  }
  ListColumns columns{path};
  const auto times_at = [&](std::size_t index) {
    if (index + 1 >= others.size() || !times[index] || !times[index + 1]) return false;
    columns.start = others[index];
    columns.end = others[index + 1];
    return true;
  };
  const std::size_t label = !times_at(1) && times_at(0) ? 2 : 0;
  if (label < others.size()) columns.label = others[label];
  return columns;
}

/// Whether one of the values is a usual name for the paths or the labels.
bool has_column_name(const Row& row) {
  return find_named(row, path_names) || find_named(row, label_names);
}

/// Chooses by the names in `header`, which may be empty, and otherwise by the order and the values of the first `rows`.
/// `path` is the column in which a recording was seen, if one was. Throws InputError.
ListColumns choose_columns(const Row& header, std::span<const Row> rows, std::optional<std::size_t> path,
                           io::Place place, io::Warnings& warnings) {
  const std::optional<std::size_t> named_path = find_named(header, path_names);
  if (named_path || (path && has_column_name(header)))
    return columns_by_name(header, named_path ? *named_path : *path, place, warnings);
  if (!path && !header.empty()) {
    io::reject_at(place, "has no column called path; its columns are {}",
                  io::excerpt_list(header.size(), 20, [&](std::size_t index) { return header[index]; }));
  }

  const ListColumns columns = columns_by_order(rows, path.value_or(0));
  const std::size_t used = 1 + (columns.label ? 1 : 0) + (columns.start ? 2 : 0);
  const auto has_more = [&](const Row& row) { return count_filled(row) > used; };
  if (!header.empty() || std::any_of(rows.begin(), rows.end(), has_more)) {
    std::string guess = fmt::format("column {} is taken as the path", columns.path + 1);
    if (columns.label) guess += fmt::format(", {} as the label", *columns.label + 1);
    if (columns.start)
      guess += fmt::format(", {} and {} as start and end", *columns.start + 1, *columns.end + 1);
    warnings.add(place, guess + "; a header of path, label, start and end would settle it");
  }
  return columns;
}

bool is_regular(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent);
}

bool names_a_descriptor(const std::string& path) {
  return path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

class ListReader {
 public:
  ListReader(io::TextFile& file, SetBuilder& set)
      : file_(file),
        set_(set),
        folder_(is_regular(file.path()) && !names_a_descriptor(file.path())
                    ? file.path().substr(0, file.path().rfind('/') + 1)
                    : "") {}

  void read() {
    const io::TableLayout layout = take_layout();
    io::Fields fields;
    bool any = false;
    for (io::Chunk chunk; file_.read(chunk, layout.whole_records());) {
      std::deque<std::string> strings;
      io::Place place{file_.path(), chunk.first_line};
      for (std::string_view rest = chunk.text; !rest.empty(); place.line += fields.line_feeds) {
        if (!layout.take_row(rest, columns_.path + 1, place, fields, strings)) continue;
        // A lone column of text may hold "" or its own name as data. A column of paths does not.
        if (fields.filled() == 0 || std::ranges::equal(fields.values, layout.names)) {
          set_.warnings.add(place,
                            fields.filled() == 0 ? "skipped a blank row" : "skipped a repeat of the header");
          continue;
        }
        add_row(fields.values, place);
        any = true;
      }
    }
    if (!any) io::reject_at({file_.path()}, "lists no recordings");
  }

 private:
  [[nodiscard]] std::string resolve(std::string_view name) const {
    const auto beside = [&](const std::string& path) {
      return path.starts_with('/') ? path : folder_ + path;
    };
    std::string path(name);
    if (path.find('\\') != std::string::npos && !is_regular(beside(path)))
      std::replace(path.begin(), path.end(), '\\', '/');
    return beside(path == "-" ? "./-" : path);
  }

  [[nodiscard]] std::optional<std::size_t> column_of_recording(const Row& row) const {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (has_sound_suffix(row[column])) return column;
    }
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (is_regular(resolve(row[column])) && is_sound(Input(resolve(row[column])))) return column;
    }
    return std::nullopt;
  }

  /// The data starts with a row that names a recording, or after a row of known names. Titles may come before.
  io::TableLayout take_layout() {
    constexpr std::size_t max_titles = 20;
    const std::optional<char> delimiter =
        file_.is_sheet() ? ',' : io::given_delimiter(set_.options.delimiter, {});
    io::TableHead head = io::detect_layout(file_.peek(), {.delimiter = delimiter, .header = false});
    if (head.records.empty()) io::reject_at({file_.path()}, "lists no recordings");
    std::vector<Row> rows(head.records.size());
    std::ranges::transform(head.records, rows.begin(), &io::Fields::values);

    std::size_t first = 0;
    std::optional<std::size_t> path;
    while (first < std::min(rows.size(), max_titles + 2) && !(path = column_of_recording(rows[first])))
      ++first;
    const std::span above = std::span(rows).first(first);
    const auto named = std::ranges::find_if(above, has_column_name);
    const bool has_names = named != above.end();
    if (has_names) first = named - above.begin() + 1;
    if (!has_names && !path && set_.options.format != "list") {
      std::string_view text = head.records[0].text;
      io::reject_at({file_.path()},
                    "is neither a recording, a list of recordings nor a label file; it starts with {}",
                    io::excerpt(io::trim(io::take_until(text, '\n'))));
    }
    const std::optional<bool> given = set_.options.header;
    if ((!has_names && !path) || given == false) first = 0;
    if (given == true && first == 0) first = 1;

    const bool has_header =
        first > 0 && (has_names || given || count_filled(rows[first - 1]) >= count_filled(rows[first]));
    head.start = {.record = has_header ? first - 1 : first, .header = has_header};
    const std::span data = std::span(rows).subspan(first);
    const Row header = has_header ? rows[first - 1] : Row();
    head.start.width = has_header ? header.size() : std::ranges::max_element(data, {}, &Row::size)->size();
    const std::uint64_t line = file_.line() + io::count_lines(head.above(head.records[head.start.record]));
    columns_ = choose_columns(header, data, path, {file_.path(), line}, set_.warnings);
    return {file_, head};
  }

  void add_row(const Row& row, io::Place place) {
    const auto value = [&](std::optional<std::size_t> column) {
      return column && *column < row.size() ? row[*column] : std::string_view();
    };
    const std::string name(row[columns_.path]);
    if (name.empty()) io::reject_at(place, "has no path in column {}", columns_.path + 1);
    std::string_view label = value(columns_.label);
    // One empty label makes pandas write the whole column as floats.
    if (label.ends_with(".0") && io::parse_index(label.substr(0, label.size() - 2))) {
      label.remove_suffix(2);
      set_.warnings.add(place, "the label is taken as a whole number, without its .0");
    }
    if (columns_.label && label.empty()) set_.warnings.add(place, "has no label, so it holds no word");
    if (value(columns_.start).empty() && value(columns_.end).empty())
      return set_.add_whole(resolve(name), name, label, place);

    const Interval interval = parse_interval(value(columns_.start), value(columns_.end), place);
    if (interval.start == interval.end)
      io::reject_at(place, "the span both starts and ends at {}", io::excerpt(value(columns_.end)));
    const std::string path = resolve(name);
    const auto [known, fresh] = by_path_.try_emplace(std::filesystem::path(path).lexically_normal());
    if (fresh) known->second = set_.add_recording(path, name, place);
    set_.add_span(known->second, interval, label, place.line);
  }

  io::TextFile& file_;
  SetBuilder& set_;
  std::string folder_;  ///< With its slash. A piped list's paths start from the working folder.
  ListColumns columns_;
  std::unordered_map<std::string, std::size_t> by_path_;
};

}  // namespace

void read_list(io::TextFile& file, SetBuilder& set) {
  ListReader(file, set).read();
}

}  // namespace equirun::audio
