// Opens the input of a corpus, as raw text, counts or images.
#pragma once

#include <equirun/read_corpus.hpp>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/data/corpus/budget.hpp"
#include "lib/data/io/records.hpp"

namespace equirun::corpus {

enum class Format { lines, delimited, json_lines, uci, ldac, matrix_market };

/// The format that the options name, or else the one that the start of the file shows.
Format choose_format(io::TextFile& file, const ReadOptions& options);

/// The part that each of a reader's columns plays.
struct TextColumns {
  std::size_t text = 0;
  std::optional<std::size_t> id;
  std::vector<std::size_t> kept;
};

struct TextSource {
  /// Selects the text, then any id, then the kept columns.
  TextSource(std::unique_ptr<io::RecordReader> records, TextColumns parts);

  std::unique_ptr<io::RecordReader> reader;
  TextColumns columns;
};

struct CountSource {
  io::TextFile file;
  Format format;
};

struct ImageSource {
  std::vector<std::string> files;  ///< As io::list_files gives them.
};

using Source = std::variant<TextSource, CountSource, ImageSource>;

/// Whether a folder may be one of images.
enum class Images { skip, accept };

/// Opens a file, a folder, or standard input for "-". Throws InputError if an option cannot apply to it.
Source open_source(const std::string& path, const ReadOptions& options, io::Warnings& warnings,
                   Images images = Images::skip, unsigned threads = 0);

/// Throws InputError if an option cannot apply to counts that are in memory.
void check_held_counts(const std::string& name, const ReadOptions& options);

/// Texts that are in memory: a lone column, or those that the options name. They must outlive the source.
TextSource open_held(const std::string& name, std::vector<io::HeldColumn> columns,
                     const ReadOptions& options);

/// Tokenizes each record into a document, and keeps the terms that pass the options' filters, in byte order.
Corpus read_text_corpus(const TextSource& source, const std::string& path, const ReadOptions& options,
                        const Budget& budget, io::Warnings& warnings);

}  // namespace equirun::corpus
