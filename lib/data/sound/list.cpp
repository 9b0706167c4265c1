#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/table_layout.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/data/sound/forms.hpp"
#include "lib/data/sound/list_columns.hpp"

namespace equirun::audio {
namespace {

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
                    : "") {
    const std::optional<char> delimiter =
        file.is_sheet() ? ',' : io::given_delimiter(set.options.delimiter, {});
    dialect_ = io::detect_layout(file.peek(), {.delimiter = delimiter, .header = false}).dialect;
  }

  void read() {
    take_head();
    io::Fields fields;
    bool any = false;
    for (io::Chunk chunk; file_.read(chunk, whole_records());) {
      std::deque<std::string> strings;
      io::Place place{file_.path(), chunk.first_line};
      for (std::string_view rest = chunk.text; !rest.empty(); place.line += fields.line_feeds) {
        io::take_record(rest, dialect_, fields, strings);
        if (fields.filled() == 0) continue;
        if (std::equal(header_.begin(), header_.end(), fields.values.begin(), fields.values.end())) {
          set_.warnings.add(place, "skipped a repeat of the header");
          continue;
        }
        io::check_record(fields, dialect_, width_, columns_.path + 1, place);
        add_row(fields.values, place);
        any = true;
      }
    }
    if (!any) io::reject_at({file_.path()}, "lists no recordings");
  }

 private:
  [[nodiscard]] io::TextFile::RecordsEnd whole_records() const {
    return [this](std::string_view text) { return io::records_end(text, dialect_); };
  }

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
  void take_head() {
    constexpr std::size_t sample_rows = 200;
    constexpr std::size_t max_title_rows = 20;
    const std::string_view head = file_.peek(whole_records());
    std::vector<Row> rows;
    std::vector<std::size_t> starts;
    std::deque<std::string> strings;
    io::Fields fields;
    std::string_view rest = head;
    while (!rest.empty() && rows.size() < sample_rows) {
      const std::size_t start = head.size() - rest.size();
      io::take_record(rest, dialect_, fields, strings);
      if (fields.filled() == 0) continue;
      rows.push_back(fields.values);
      starts.push_back(start);
    }
    starts.push_back(head.size() - rest.size());

    std::size_t first = 0;
    std::optional<std::size_t> path;
    const std::size_t top = std::min(rows.size(), max_title_rows + 2);
    while (first < top && !(path = column_of_recording(rows[first]))) ++first;
    const auto named =
        std::find_if(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first), has_column_name);
    const bool has_names = named != rows.begin() + static_cast<std::ptrdiff_t>(first);
    if (has_names) first = named - rows.begin() + 1;
    if (!has_names && !path && set_.options.format != "list") {
      io::reject_at({file_.path()},
                    "is neither a recording, a list of recordings nor a label file; it starts with {}",
                    io::excerpt(io::trim(head.substr(0, head.find('\n', starts[0])))));
    }
    const std::optional<bool> given = set_.options.header;
    if ((!has_names && !path) || !given.value_or(true)) first = 0;
    if (given.value_or(false) && first == 0 && !rows.empty()) first = 1;

    const auto filled = [](const Row& row) { return row.size() - std::count(row.begin(), row.end(), ""); };
    const bool has_header =
        first > 0 && (has_names || given || filled(rows[first - 1]) >= filled(rows[first]));
    const std::size_t table = has_header ? first - 1 : first;
    if (table > 0) {
      set_.warnings.add(
          {file_.path(), file_.line()},
          fmt::format("skipped {}, above the table", io::excerpt(io::trim(head.substr(0, starts[table])))));
    }
    const Row header = has_header ? rows[table] : Row();
    const io::Place place{file_.path(), file_.line() + io::count_lines(head.substr(0, starts[table]))};
    columns_ = choose_columns(header, std::span(rows).subspan(first), path, place, set_.warnings);
    header_.assign(header.begin(), header.end());
    width_ = header.size();
    if (!has_header) {
      for (const Row& row : std::span(rows).subspan(first)) width_ = std::max(width_, row.size());
    }
    file_.skip(starts[first]);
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
  io::Dialect dialect_;
  std::vector<std::string> header_;
  std::size_t width_ = 0;
  ListColumns columns_;
  std::unordered_map<std::string, std::size_t> by_path_;
};

}  // namespace

void read_list(io::TextFile& file, SetBuilder& set) {
  ListReader(file, set).read();
}

}  // namespace equirun::audio
