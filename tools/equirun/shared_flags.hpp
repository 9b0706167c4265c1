// Flags that several commands take.
#pragma once

#include <equirun/read_corpus.hpp>
#include <equirun/team.hpp>

#include "tools/equirun/console.hpp"
#include "tools/equirun/flags.hpp"

namespace equirun::cli {

/// default_min_df and default_max_df, in words.
inline constexpr const char* default_min_df_text = "5; 2 below 1,000 documents; 1 below 100";
inline constexpr const char* default_max_df_text = "0.7; 1 below 100 documents";

struct DeviceChoice {
  std::string selector;  ///< Empty unless --device was given.
  DeviceOptions options;
  TeamSplit split = TeamSplit::automatic;
};

struct TextFlagsHelp {
  std::string formats;
  std::string keep_columns;
};

struct WordFilterHelp {
  std::string heading;
  std::string default_stop_words;
  std::string default_min_df;
  std::string default_max_df;
};

void add_console_flags(const Flags& flags, Console& console);
/// `default_device` is for the help text. The devices' warnings go to `console`, which must outlive them.
void add_device_flags(const Flags& flags, DeviceChoice& choice, const Console& console,
                      const std::string& default_device, const std::string& heading = "Device");
/// For a command that takes devices one by one: those that --device names, and by default each under every driver.
std::vector<ChosenDevice> every_device(const DeviceChoice& choice);
/// For a command that can share its work among devices.
void add_split_flag(const Flags& flags, DeviceChoice& choice);
/// Adds the names in "A,B" to `names`.
void add_listed(std::string_view list, std::vector<std::string>& names);

/// --format, --encoding, --delimiter and --header.
template <class Options>
void add_format_flags(const Flags& flags, Options& options, const std::string& formats) {
  Flags input = flags.section("Input");
  input.text("--format", "NAME", formats + " (default: detected)", options.format);
  input.text("--encoding", "NAME", "Such as utf-8, utf-16 or windows-1252 (default: detected)",
             options.encoding);
  input.text("--delimiter", "CHAR", "Between a table's fields, or 'tab' (default: detected)",
             options.delimiter);
  input.choice("--header", {"yes", "no"}, "Whether a table names its columns (default: detected)",
               [&options](const std::string& word) { options.header = word == "yes"; });
}

/// The flags of a reader of raw text.
void add_text_flags(const Flags& flags, ReadOptions& options, const TextFlagsHelp& help);
/// --stop-words, --extra-stop-words, --min-df and --max-df.
void add_word_filter_flags(const Flags& flags, ReadOptions& options, const WordFilterHelp& help);
/// Both of those, and the flags for counts, stems and phrases.
void add_corpus_flags(const Flags& flags, ReadOptions& options);
/// Those of them that apply when a model supplies the vocabulary; see KnownWords.
void add_known_corpus_flags(const Flags& flags, ReadOptions& options, bool grow);

/// The file that --stop-words names, or nothing.
std::string stop_words_path(const ReadOptions& options);

}  // namespace equirun::cli
