// Audacity's label files: a start, an end and a text on each line, with tabs between.
#include <algorithm>
#include <filesystem>

#include "lib/base/ascii.hpp"
#include "lib/data/io/fields.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/data/sound/forms.hpp"

namespace equirun::audio {
namespace {

/// The fields of a line, at least three. A spreadsheet may have put other delimiters and quotes in.
std::vector<std::string> label_fields(std::string_view line) {
  const auto holds = [&](char c) { return line.find(c) != std::string_view::npos; };
  std::string_view first = line;
  const bool spaced = parse_seconds(io::take_token(first)).has_value();
  const char delimiter = holds('\t') ? '\t' : holds(';') ? ';' : spaced ? ' ' : ',';
  io::Fields fields;
  std::deque<std::string> strings;
  io::take_record(line, {delimiter}, fields, strings);
  std::vector<std::string> values(3);
  for (std::size_t index = 0; index < fields.filled(); ++index) {
    if (index > 2) values[2] += delimiter;
    values[std::min<std::size_t>(index, 2)] += fields.values[index];
  }
  return values;
}

}  // namespace

bool is_label_track(std::string_view head) {
  constexpr int max_title_lines = 20;
  head = io::trim(head);
  if (head.empty()) return true;
  for (int number = 0; number <= max_title_lines && !head.empty(); ++number) {
    const std::string_view line = io::take_until(head, '\n');
    const std::vector<std::string> fields = label_fields(line);
    // Before a tab one time is enough, so that a damaged end time is reported.
    if (parse_seconds(fields[0]) && (parse_seconds(fields[1]) || line.find('\t') != std::string_view::npos))
      return true;
  }
  return false;
}

void read_label_track(io::TextFile& labels, const std::string& path, const std::string& name,
                      SetBuilder& set) {
  const std::size_t recording = set.add_recording(path, name, {labels.path()});
  bool begun = false;
  for (io::Chunk line; labels.read_line(line);) {
    const io::Place place{labels.path(), line.first_line};
    // A backslash starts the frequencies of the label above.
    if (line.text.starts_with('\\') || line.text.find_first_not_of(" \t,;\n") == std::string::npos) continue;
    const std::vector<std::string> fields = label_fields(line.text);
    begun = begun || parse_seconds(fields[0]) || parse_seconds(fields[1]);
    if (!begun) {
      set.warnings.add(place, fmt::format("skipped {}, above the labels", io::excerpt(io::trim(line.text))));
      continue;
    }
    const Interval interval = parse_interval(fields[0], fields[1], place);
    if (interval.start == interval.end) {
      set.warnings.add(place, "skipped a point label; a word needs a start and an end");
      continue;
    }
    if (fields[2].empty()) set.warnings.add(place, "has no text, so the span holds no word");
    set.add_span(recording, interval, fields[2], place.line);
  }
}

std::string labels_beside(const std::string& recording, SetBuilder& set) {
  const std::string stem = std::filesystem::path(recording).replace_extension();
  for (const std::string& path : {recording + ".txt", stem + ".txt", stem + ".TXT"}) {
    std::error_code absent;
    if (path == recording || !std::filesystem::is_regular_file(path, absent)) continue;
    io::Warnings ignored;
    if (is_label_track(io::TextFile(path, {set.options.encoding}, ignored).peek())) return path;
    set.warnings.add({path}, "is not taken as labels, since its lines do not start with two times", false);
  }
  return {};
}

std::string recording_beside(const std::string& labels) {
  const std::filesystem::path stem = std::filesystem::path(labels).replace_extension();
  std::vector<std::string> found;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(stem.has_parent_path() ? stem.parent_path() : ".", failure),
       end;
       entry != end; entry.increment(failure)) {
    const std::filesystem::path name = entry->path().filename();
    if ((name == stem.filename() || name.stem() == stem.filename()) && has_sound_suffix(name.native()))
      found.push_back(stem.parent_path() / name);
  }
  if (found.empty())
    io::reject_at({labels}, "holds labels, but no recording of the same name lies beside it");
  std::sort(found.begin(), found.end());
  if (found.size() > 1) {
    io::reject_at({labels}, "fits both {} and {}; name the recording instead", io::printable(found[0]),
                  io::printable(found[1]));
  }
  return found[0];
}

}  // namespace equirun::audio
