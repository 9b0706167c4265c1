// The ways to label recordings. Each reader throws InputError.
#pragma once

#include <string>
#include <string_view>

#include "lib/data/io/text_file.hpp"
#include "lib/data/sound/set_builder.hpp"

namespace equirun::audio {

/// A table of paths, and perhaps labels and times.
void read_list(io::TextFile& file, SetBuilder& set);

/// A folder for each word, recordings with label files, or recordings alone, as AudioOptions::format says.
void read_folder(const std::string& root, SetBuilder& set);

/// Whether text is blank, or has a line near its top that starts as those of Audacity's label files do.
bool is_label_track(std::string_view head);
/// Adds the recording, with the spans of `labels`.
void read_label_track(io::TextFile& labels, const std::string& path, const std::string& name,
                      SetBuilder& set);

/// The label file beside a recording, or nothing: take.txt or take.wav.txt for take.wav.
std::string labels_beside(const std::string& recording, SetBuilder& set);
/// The recording beside a label file. Throws InputError unless there is just one.
std::string recording_beside(const std::string& labels);

}  // namespace equirun::audio
