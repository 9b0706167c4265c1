// Audacity's label files: a start, an end and a text on each line, with tabs between.
#include <algorithm>
#include <filesystem>

#include "lib/audio/decoder.hpp"
#include "lib/audio/forms.hpp"
#include "lib/io/ascii.hpp"

namespace equirun::audio {

bool is_label_track(std::string_view head) {
  head = io::trim(head);
  std::string_view line = io::take_until(head, '\n');
  // The second time is left to the reader, which can say what is wrong with it. A transcript has no tab.
  const bool tabbed = line.find('\t') != std::string_view::npos;
  return line.empty() ||
         (parse_seconds(io::take_token(line)) && (tabbed || parse_seconds(io::take_token(line))));
}

bool has_label_track(const std::string& path, const AudioOptions& options) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  io::Warnings unheard;
  return options.format == "audacity" || is_label_track(io::TextFile(path, options.encoding, unheard).peek());
}

void read_label_track(io::TextFile& labels, const std::string& path, const std::string& name,
                      SetBuilder& set) {
  const std::size_t recording = set.add_recording(path, name, {labels.path()});
  for (io::Chunk line; labels.read_line(line);) {
    const io::Place place{labels.path(), line.first_line};
    std::string_view rest = line.text;
    const std::string_view start = io::take_token(rest);
    if (start.empty() || start == "\\") continue;  // A backslash starts the frequencies of the label above.
    const Interval interval = parse_interval(start, io::take_token(rest), place);
    if (interval.start == interval.end) {
      set.warnings.add(place, "skipped a point label; a word needs a start and an end");
      continue;
    }
    if (io::trim(rest).empty()) set.warnings.add(place, "has no text, so the span holds no word");
    set.add_span(recording, interval, io::trim(rest), place.line);
  }
}

std::string labels_beside(const std::string& recording, const AudioOptions& options) {
  const std::string stem = std::filesystem::path(recording).replace_extension();
  for (const std::string& path : {recording + ".txt", stem + ".txt", stem + ".TXT"}) {
    if (path != recording && has_label_track(path, options)) return path;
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
