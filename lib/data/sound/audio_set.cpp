// Chooses how to read a set of recordings: as a list, a folder, a label track or one recording.
#include <equirun/audio.hpp>
#include <filesystem>

#include "lib/base/ascii.hpp"
#include "lib/base/stop.hpp"
#include "lib/data/io/format_options.hpp"
#include "lib/data/io/sniff.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/data/sound/forms.hpp"

namespace equirun {
namespace audio {
namespace {

/// An option that cannot take effect is an error, so that nobody believes that it did.
void check_options(const std::string& path, const AudioOptions& options, std::string_view formats,
                   std::string_view what) {
  const auto refuse = [&](bool given, std::string_view option) {
    if (given) io::reject_at({path}, "{} does not apply to {}", option, what);
  };
  refuse(formats.find(options.format) == std::string_view::npos, mention("format=" + options.format));
  refuse(formats != "list" && !options.delimiter.empty(), OPTION("delimiter"));
  refuse(formats != "list" && options.header.value_or(false), OPTION("header"));
}

void read_recording(const std::string& path, SetBuilder& set) {
  check_options(path, set.options, "audacity audio", "a recording");
  const std::string labels = set.options.format == "audio" || path == "-" ? "" : labels_beside(path, set);
  if (labels.empty()) {
    if (set.options.format == "audacity")
      io::reject_at({path}, "has no label file of the same name beside it");
    return set.add_whole(path, path, {});
  }
  io::TextFile file(labels, {set.options.encoding}, set.warnings);
  read_label_track(file, path, path, set);
}

/// Tells a list from a label track, since a list's rows may start with two times too.
bool names_a_recording(std::string_view text) {
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of("\t\n\",;| ");
    if (has_sound_suffix(text.substr(0, end))) return true;
  }
  return false;
}

void read_file(Input input, SetBuilder& set) {
  const std::string path = input.path();
  const AudioOptions& options = set.options;
  const std::string_view head = input.head(4096);
  const bool packed = io::is_compressed(head);
  const bool textual = packed || io::is_workbook(head) || is_text(head);
  if (options.format == "audio" || has_sound_suffix(path) || !textual) return read_recording(path, set);

  std::unique_ptr<io::Stream> bytes = io::open_decompressed(input.alias());
  if (packed && !is_text(bytes->peek(4096))) io::reject_at({path}, "is compressed; unpack it first");
  io::TextFile file = io::open_text_or_sheet(std::move(bytes), path, {options.encoding}, set.warnings);
  const bool blank = io::trim(file.peek()).empty();
  if (options.format == "audacity" ||
      (options.format.empty() && !blank && is_label_track(file.peek()) && !names_a_recording(file.peek()))) {
    check_options(path, options, "audacity", "a label file");
    const std::string recording = recording_beside(path);
    return read_label_track(file, recording, recording, set);
  }
  if (blank) io::reject_at({path}, "is empty");
  check_options(path, options, "list", "a list");
  read_list(file, set);
}

}  // namespace
}  // namespace audio

OptionList options_of(AudioOptions& options) {
  OptionBuilder add("Input");
  io::add_format_options(add, options, "list, folders, audacity or audio");
  return add.list;
}

AudioSet read_audio_set(const std::string& path, const AudioOptions& options, const HostContext& context) {
  const StopScope stoppable(context);
  AudioOptions settled = options;
  if (!settled.warn) settled.warn = context.warn;
  if (settled.encoding.empty()) settled.encoding = "auto";
  if (settled.format == "auto") settled.format.clear();
  if (settled.format == "tsv" && settled.delimiter.empty()) settled.delimiter = "tab";
  if (settled.format == "csv" || settled.format == "tsv") settled.format = "list";
  const std::string& format = settled.format;
  require(
      format.empty() || format == "list" || format == "folders" || format == "audacity" || format == "audio",
      OPTION("format") " {} must be list, folders, audacity or audio", io::excerpt(format));

  io::Warnings warnings;
  audio::SetBuilder builder(settled, warnings, context);
  std::shared_ptr<const void> spool;
  std::error_code reported_on_opening;
  if (path != "-" && std::filesystem::is_directory(path, reported_on_opening)) {
    audio::check_options(path, settled, "folders audacity audio", "a folder");
    audio::read_folder(path, builder);
  } else {
    audio::Input input(path, nullptr, context.scratch);
    spool = input.spool();
    audio::read_file(std::move(input), builder);
  }
  AudioSet set = builder.finish();
  warnings.report(settled.warn);
  return set;
}

}  // namespace equirun
