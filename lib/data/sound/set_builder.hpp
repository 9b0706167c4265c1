// Gathers what the readers of labels find, and checks it against the recordings.
#pragma once

#include <equirun/audio.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/diagnostics.hpp"

namespace equirun::audio {

struct Interval {
  double start = 0;
  double end = 0;
};

/// Seconds, with a decimal point or comma, and perhaps after minutes and hours as in 1:02:03.5.
std::optional<double> parse_seconds(std::string_view text);

/// Throws InputError unless both are times, and in order. They may be equal.
Interval parse_interval(std::string_view start, std::string_view end, io::Place place);

class SetBuilder {
 public:
  SetBuilder(const AudioOptions& given, io::Warnings& found, HostContext host = {})
      : options(given), warnings(found), context(std::move(host)) {}

  /// Returns its number. `source` is the list or label file that speaks of it, if any.
  std::size_t add_recording(std::string path, std::string name, io::Place source);
  /// Here and below, an empty label is no word.
  void add_whole(std::string path, std::string name, std::string_view label, io::Place source = {},
                 std::shared_ptr<const std::string> contents = {});
  /// `line` is in the recording's source.
  void add_span(std::size_t recording, Interval interval, std::string_view label, std::uint64_t line);

  /// Opens the recordings. Throws InputError.
  AudioSet finish();

  const AudioOptions& options;
  io::Warnings& warnings;
  const HostContext context;

 private:
  void measure(std::size_t index);
  void sort_words();

  struct Source {
    std::uint32_t file = 0;
    std::uint64_t line = 0;
  };

  AudioSet set_;
  std::map<std::string, std::uint32_t, std::less<>> words_;
  std::vector<std::string> source_files_;
  std::vector<Source> sources_;       ///< By recording.
  std::vector<std::uint64_t> lines_;  ///< By row.
};

}  // namespace equirun::audio
