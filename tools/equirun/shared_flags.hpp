// Flags that several commands take.
#pragma once

#include <equirun/read_corpus.hpp>
#include <equirun/runtime/device.hpp>

#include "tools/equirun/console.hpp"
#include "tools/equirun/flags.hpp"

namespace equirun::cli {

struct DeviceChoice {
  std::string selector;  ///< Empty unless --device was given.
  DeviceOptions options;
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
/// `default_device` is for the help text.
void add_device_flags(const Flags& flags, DeviceChoice& choice, const std::string& default_device,
                      const std::string& heading = "Device");
/// The flags of a reader of raw text.
void add_text_flags(const Flags& flags, ReadOptions& options, const TextFlagsHelp& help);
/// --stop-words, --extra-stop-words, --min-df and --max-df.
void add_word_filter_flags(const Flags& flags, ReadOptions& options, const WordFilterHelp& help);
/// Both of those, and the flags for counts.
void add_corpus_flags(const Flags& flags, ReadOptions& options);

/// The file that --stop-words names, or nothing.
std::string stop_words_path(const ReadOptions& options);

}  // namespace equirun::cli
