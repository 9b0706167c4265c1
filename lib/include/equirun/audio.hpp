// Recordings, and the words that are labelled in them. docs/audio.md gives the forms.
#pragma once

#include <cstdint>
#include <equirun/host_context.hpp>
#include <equirun/options.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// A stretch of a recording, in seconds.
struct LabelledSpan {
  static constexpr std::uint32_t no_word = UINT32_MAX;

  double start = 0;
  double end = 0;
  std::uint32_t word = no_word;  ///< An index of AudioSet::words, if it has a label.
  std::uint32_t row = 0;         ///< Its place among all the set's spans, from 0, in the order of the input.
};

struct Recording {
  std::string path;  ///< As it can be opened; "-" is standard input.
  std::string name;  ///< For output: as the list gives it, or relative to the folder.
  /// In the order given. A file that is labelled as a whole, or not at all, has one span of its whole length.
  /// There are none if its label file is empty.
  std::vector<LabelledSpan> spans;
  bool whole = false;  ///< It is such a file.
  std::uint32_t rate = 0;
  double seconds = 0;
  /// If set, these are the file's bytes, and `path` only names it in messages.
  std::shared_ptr<const std::string> contents;
  /// For equirun's own use: if `path` is a pipe, this keeps the copy that lets it be read again.
  std::shared_ptr<const void> spool;
};

struct AudioTotals {
  std::uint64_t recordings = 0;
  std::uint64_t spans = 0;
  double seconds = 0;
};

/// In a set with words, a recording with no spans and a span with no word are background.
struct AudioSet {
  std::vector<std::string> words;  ///< In byte order.
  /// In order of first appearance. A list's rows with times in one file share a recording; other rows have their own.
  std::vector<Recording> recordings;

  [[nodiscard]] AudioTotals totals() const;
  /// Some of the recordings, by their indices, with all the words.
  [[nodiscard]] AudioSet subset(const std::vector<std::uint32_t>& indices) const;
};

struct AudioOptions {
  /// list, folders, audacity or audio. It, the delimiter and the header are detected if unset or auto.
  std::string format;
  std::string encoding;
  std::string delimiter;
  std::optional<bool> header;
  Warn warn;  ///< In place of the context's.
};

OptionList options_of(AudioOptions& options);

/// Reads the labels, and opens every recording. Throws InputError, naming the file and any line, for a recording
/// that cannot be read or a span outside its recording.
AudioSet read_audio_set(const std::string& path, const AudioOptions& options = {},
                        const HostContext& context = {});

/// The same for clips of one word each, of which only `path` and `contents` are used. An empty label is no word.
AudioSet audio_set_from_clips(const std::vector<Recording>& clips, const std::vector<std::string>& labels,
                              const HostContext& context = {});

}  // namespace equirun
#pragma GCC visibility pop
