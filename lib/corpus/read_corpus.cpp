#include <equirun/read_corpus.hpp>
#include <filesystem>

#include "lib/corpus/count_formats.hpp"
#include "lib/corpus/format.hpp"
#include "lib/corpus/text_corpus.hpp"
#include "lib/io/ascii.hpp"

namespace equirun {
namespace {

using corpus::Format;

enum Input : std::uint8_t { folder = 1, lines = 2, table = 4, json_lines = 8, counts = 16 };

/// An option that cannot take effect is an error, so that nobody believes that it did.
void check_options(const ReadOptions& options, const std::string& path, Input input, std::string_view what) {
  constexpr int columns = table | json_lines;
  constexpr int raw_text = folder | lines | columns;
  const auto only_for = [&](int inputs, bool given, std::string_view flag) {
    if (given && (inputs & input) == 0) io::reject_at({path}, "{} does not apply to {}", flag, what);
  };
  only_for(~folder, options.format != "auto", "--format");
  only_for(table, !options.delimiter.empty(), "--delimiter");
  only_for(table, options.header.value_or(false), "--header");
  only_for(columns, !options.text_column.empty(), "--text-column");
  only_for(columns, !options.id_column.empty(), "--id-column");
  only_for(columns, !options.keep_columns.empty(), "--keep-columns");
  only_for(folder, !options.exclude.empty(), "--exclude");
  only_for(counts, !options.vocab.empty(), "--vocab");
  only_for(raw_text, options.stop_words != "auto" && options.stop_words != "none", "--stop-words");
  only_for(raw_text, !options.extra_stop_words.empty(), "--extra-stop-words");
  only_for(raw_text, options.min_df.value_or(1) > 1, "--min-df");
  only_for(raw_text, options.max_df.value_or(1) < 1, "--max-df");
}

io::TableOptions table_options(const ReadOptions& options) {
  io::TableOptions result{.header = options.header, .known_column = options.text_column};
  const std::string& given = options.delimiter;
  if (given == "tab" || given == "\\t" || given == "\t" || (given.empty() && options.format == "tsv")) {
    result.delimiter = '\t';
  } else if (!given.empty()) {
    require(given.size() == 1 && given != "\"" && !io::is_space(given[0]),
            "--delimiter {} must be \"tab\" or one ASCII character other than a space or a quote",
            io::excerpt(given));
    result.delimiter = given[0];
  }
  return result;
}

Corpus read_columns(io::RecordReader& reader, const std::string& path, const ReadOptions& options,
                    io::Warnings& warnings) {
  if (options.text_column.empty()) {
    io::reject_at({path}, "has the columns {}; choose one with --text-column, or give --format lines",
                  reader.column_list());
  }
  corpus::TextColumns columns{.text = reader.find_column(options.text_column, "--text-column")};
  if (!options.id_column.empty()) columns.id = reader.find_column(options.id_column, "--id-column");
  for (const std::string& name : options.keep_columns)
    columns.kept.push_back(reader.find_column(name, "--keep-columns"));
  return corpus::read_text_corpus(reader, columns, path, options, warnings);
}

Corpus read_counts(io::TextFile& file, Format format, const ReadOptions& options) {
  std::optional<corpus::WordList> names;
  if (!options.vocab.empty())
    names = corpus::read_word_list({options.vocab, options.encoding, file.warnings()});
  const auto read = format == Format::uci    ? corpus::read_uci
                    : format == Format::ldac ? corpus::read_ldac
                                             : corpus::read_matrix_market;
  Corpus result = read(file, std::move(names), options.threads);
  if (result.pairs.empty()) io::reject_at({file.path()}, "the corpus is empty: no document has a word");
  if (const std::uint64_t tokens = result.tokens(); tokens > Corpus::max_tokens) {
    io::reject_at({file.path()}, "has {} tokens; the limit is {}", tokens, Corpus::max_tokens);
  }
  return result;
}

Corpus read_any(const std::string& path, const ReadOptions& options, io::Warnings& warnings) {
  std::error_code reported_on_opening;
  if (path != "-" && std::filesystem::is_directory(path, reported_on_opening)) {
    check_options(options, path, folder, "a folder, where each file is one document of raw text");
    const auto reader = io::open_folder(path, options.exclude, options.encoding, warnings);
    return corpus::read_text_corpus(*reader, {.text = 1, .id = 0}, path, options, warnings);
  }

  io::TextFile file(path, options.encoding, warnings);
  if (file.peek().empty()) io::reject_at({path}, "is empty");
  switch (const Format format = corpus::choose_format(file, options)) {
    case Format::lines:
      check_options(options, path, lines, "raw text with a document on each line");
      return corpus::read_text_corpus(*io::open_lines(std::move(file)), {}, path, options, warnings);
    case Format::delimited:
      check_options(options, path, table, "a table of raw text");
      return read_columns(*io::open_delimited(std::move(file), table_options(options)), path, options,
                          warnings);
    case Format::json_lines:
      check_options(options, path, json_lines, "JSON Lines");
      return read_columns(*io::open_json_lines(std::move(file)), path, options, warnings);
    default:
      check_options(options, path, counts, "word counts, which are taken as they are");
      return read_counts(file, format, options);
  }
}

}  // namespace

Corpus read_corpus(const std::string& path, const ReadOptions& options) {
  const double max_df = options.max_df.value_or(1);
  require(max_df > 0 && max_df <= 1, "--max-df {} must be a share of the documents, above 0 and at most 1",
          max_df);
  io::Warnings warnings;
  Corpus result = read_any(path, options, warnings);
  if (options.warn) warnings.report(options.warn);
  return result;
}

}  // namespace equirun
