#include <algorithm>
#include <equirun/read_corpus.hpp>

#include "lib/base/host_memory.hpp"
#include "lib/base/parallel.hpp"
#include "lib/base/stop.hpp"
#include "lib/data/corpus/count_formats.hpp"
#include "lib/data/corpus/image_corpus.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/corpus/source.hpp"
#include "lib/data/corpus/vocabulary.hpp"
#include "lib/data/io/format_options.hpp"
#include "lib/data/text/word_options.hpp"

namespace equirun {
namespace {

using corpus::Format;

/// A thread's chunk, its parsed form and its own lexicon take a few MiB, which leaves the threads a quarter of the memory.
constexpr std::uint64_t memory_bytes_per_thread = std::uint64_t{16} << 20;

void check_known(const KnownWords& known, const ReadOptions& options) {
  require(known.words.empty() || known.words.size() == known.vocabulary_size,
          "the known vocabulary has {} names for {} words", known.words.size(), known.vocabulary_size);
  const auto refuse = [](bool given, std::string_view option) {
    require(!given, "{} does not apply here, since the model says how words are chosen", option);
  };
  refuse(options.stop_words != "auto", OPTION("stop_words"));
  refuse(!options.stem.empty(), OPTION("stem"));
  refuse(options.phrases, OPTION("phrases"));
  refuse(!known.grow && !options.extra_stop_words.empty(), OPTION("extra_stop_words"));
  refuse(!known.grow && options.min_df, OPTION("min_df"));
  refuse(!known.grow && options.max_df, OPTION("max_df"));
  require(
      options.vocab.empty() || !known.words.empty(),
      "the model's words have no names for " OPTION("vocab") " to match; without it, words match by index");
}

void check_values(const ReadOptions& options) {
  validate_ranges(options);
  require(options.phrases || !options.phrase_threshold,
          OPTION("phrase_threshold") " needs " OPTION("phrases"));
  if (options.known) check_known(*options.known, options);
}

void check_model_fits(const KnownWords& known, const corpus::Source& source, const std::string& path) {
  const bool images = std::holds_alternative<corpus::ImageSource>(source);
  if (images && !known.filter.images)
    io::reject_at({path}, "holds images, but the model was not fitted to images");
  if (!images && known.filter.images)
    io::reject_at({path}, "is not a folder of images, but the model was fitted to one");
  if (std::holds_alternative<corpus::TextSource>(source) && known.words.empty()) {
    io::reject_at(
        {path},
        "is raw text, but the model's words have no names; give counts, or fit it with " OPTION("vocab"));
  }
}

Corpus read_counts(corpus::CountSource& source, const ReadOptions& options, const corpus::Budget& budget) {
  io::TextFile& file = source.file;
  std::optional<corpus::WordList> names;
  if (!options.vocab.empty())
    names = corpus::read_word_list(io::open_side_file(options.vocab, options.encoding, file.warnings()));
  const auto read = source.format == Format::uci    ? corpus::read_uci
                    : source.format == Format::ldac ? corpus::read_ldac
                                                    : corpus::read_matrix_market;
  Corpus result = read(file, std::move(names), budget);
  if (result.pairs.empty()) io::reject_at({file.path()}, "the corpus is empty: no document has a word");
  if (!options.known) return result;

  // LDA-C has no header, so its highest id says little.
  if (options.vocab.empty() && source.format != Format::ldac &&
      result.vocabulary_size < options.known->vocabulary_size) {
    file.warnings().add(
        {file.path()},
        fmt::format("has {} words and the model {}; without " OPTION("vocab") " they match by index",
                    result.vocabulary_size, options.known->vocabulary_size));
  }
  corpus::adopt_vocabulary(result, *options.known, file.path(), budget.threads);
  return result;
}

Corpus read_source(corpus::Source source, const std::string& path, const ReadOptions& options,
                   const corpus::Budget& budget, io::Warnings& warnings) {
  if (options.known) check_model_fits(*options.known, source, path);
  if (auto* counts = std::get_if<corpus::CountSource>(&source)) return read_counts(*counts, options, budget);
  if (const auto* images = std::get_if<corpus::ImageSource>(&source))
    return corpus::read_image_corpus(*images, path, options, budget, warnings);
  return corpus::read_text_corpus(std::get<corpus::TextSource>(source), path, options, budget, warnings);
}

/// What every way of reading does before and after `read`.
Corpus read_checked(const std::string& path, const ReadOptions& options, const HostContext& context,
                    const std::function<Corpus(const corpus::Budget&, io::Warnings&)>& read) {
  const StopScope stoppable(context);
  check_values(options);
  io::Warnings warnings;
  Corpus result;
  try {
    result = read(corpus::Budget(options, context), warnings);
  } catch (const corpus::NoWords& none) {
    if (!options.allow_empty || !options.known || options.known->grow) throw;
    result.offsets.resize(none.documents + 1);
  }
  if (const std::uint64_t tokens = result.tokens(); tokens > Corpus::max_tokens)
    io::reject_at({path}, "has {} tokens; the limit is {}", tokens, Corpus::max_tokens);
  warnings.report(options.warn ? options.warn : context.warn);
  return result;
}

}  // namespace

corpus::Budget::Budget(const ReadOptions& options, const HostContext& context)
    : memory_bytes(context.host_memory != 0 ? context.host_memory : installed_memory_bytes()),
      most_pairs(std::min(memory_bytes / 4, options.pair_memory.value_or(UINT64_MAX)) / sizeof(Pair)),
      threads(static_cast<unsigned>(std::clamp<std::uint64_t>(memory_bytes / memory_bytes_per_thread, 1,
                                                              thread_count(context.threads)))),
      scratch(context.scratch) {
  if (!scratch.empty()) HostArray<Pair>().move_to_disk(scratch);  // Fails early if it cannot be written.
}

OptionList options_of(ReadOptions& options) {
  OptionBuilder add("Input");
  io::add_format_options(add, options,
                         "lines, csv, tsv, xlsx, jsonl, uci, ldac, mm; for a folder, text or images");
  add.text("text_column", "COLUMN", options.text_column,
           "The column with the text: a name, or a number from 1");
  add.text("id_column", "COLUMN", options.id_column,
           "The column that names each document (default: its number)");
  add.texts("keep_columns", "A,B", options.keep_columns, "Columns to copy to per-document output");
  add.texts("exclude", "GLOB", options.exclude, "Files to leave out of a folder; may be repeated");
  add.text("vocab", "FILE", options.vocab,
           "For counts: the words, one a line (default: their ids, or the model's words)");
  add.group = "Words of raw text";
  text::add_word_options(add, options);
  add.text("stem", "LANGUAGE", options.stem,
           "Reduce words to their stems, such as in english (default: no stemming)");
  add.toggle("phrases", options.phrases, "Join words that go together, as in prime_minister");
  add.number(
      "phrase_threshold", options.phrase_threshold,
      fmt::format("How closely they must, as NPMI from 0 to 1 (default: {})", default_phrase_threshold),
      {0, 1});
  return add.list;
}

Corpus read_corpus(const std::string& path, const ReadOptions& options, const HostContext& context) {
  return read_checked(path, options, context, [&](const corpus::Budget& budget, io::Warnings& warnings) {
    return read_source(corpus::open_source(path, options, warnings, corpus::Images::accept, budget.threads),
                       path, options, budget, warnings);
  });
}

Corpus corpus_from_texts(std::span<const std::string> texts, const ReadOptions& options,
                         const HostContext& context) {
  const std::string name = io::held_input;
  HostContext own = context;
  // A few short texts are read sooner than a thread starts.
  if (texts.size() <= 16 &&
      std::ranges::all_of(texts, [](const std::string& text) { return text.size() <= 1024; }))
    own.threads = 1;
  return read_checked(name, options, own, [&](const corpus::Budget& budget, io::Warnings& warnings) {
    return read_source(corpus::open_held(name, {{"text", texts}}, options), name, options, budget, warnings);
  });
}

std::optional<Corpus> corpus_from_counts(const CompressedRows& rows, const ReadOptions& options,
                                         const HostContext& context) {
  const std::string name = io::held_input;
  require(rows.columns <= Corpus::max_words, "{} has {} columns; the limit is {}", name, rows.columns,
          Corpus::max_words);
  require(rows.names.empty() || rows.names.size() == rows.columns,
          "the vocabulary has {} words, and {} has {} columns", rows.names.size(), name, rows.columns);
  corpus::check_held_counts(name, options);
  bool sound = false;
  Corpus read = read_checked(name, options, context, [&](const corpus::Budget& budget, io::Warnings&) {
    Corpus made{.vocabulary_size = static_cast<std::uint32_t>(rows.columns), .words = rows.names};
    sound = corpus::take_compressed_rows(rows, made, name, budget.threads);
    if (sound && options.known) corpus::adopt_vocabulary(made, *options.known, name, budget.threads);
    return sound ? std::move(made) : Corpus();
  });
  return sound ? std::optional(std::move(read)) : std::nullopt;
}

}  // namespace equirun
