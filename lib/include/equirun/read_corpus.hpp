#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace equirun {

/// Each field is the command's flag of the same name. Whatever is unset is detected or takes its default.
struct ReadOptions {
  std::string format = "auto";  ///< auto, lines, csv, tsv, jsonl, uci, ldac or mm.
  std::string encoding = "auto";
  std::string delimiter;
  std::optional<bool> header;

  std::string text_column;  ///< A name, or a number from 1; so are the other columns.
  std::string id_column;
  std::vector<std::string> keep_columns;
  std::vector<std::string> exclude;  ///< Globs of files to leave out of a folder.

  std::string vocab;  ///< For counts: a file with one word a line.

  std::string stop_words = "auto";  ///< auto, none, or a file.
  std::string extra_stop_words;
  std::optional<std::uint32_t> min_df;
  std::optional<double> max_df;

  unsigned threads = 0;  ///< 0 uses every core. The result does not depend on it.
  /// Receives one line for each thing that was skipped, repaired or guessed.
  std::function<void(const std::string&)> warn;
};

/// Reads a file, a folder, or standard input for "-". Throws InputError naming the file, line and value.
Corpus read_corpus(const std::string& path, const ReadOptions& options = {});

}  // namespace equirun
