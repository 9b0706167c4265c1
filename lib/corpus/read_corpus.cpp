#include <equirun/read_corpus.hpp>

#include "lib/corpus/count_formats.hpp"
#include "lib/corpus/image_corpus.hpp"
#include "lib/corpus/source.hpp"
#include "lib/corpus/text_corpus.hpp"
#include "lib/corpus/vocabulary.hpp"

namespace equirun {
namespace {

using corpus::Format;

void check_known(const KnownWords& known, const ReadOptions& options) {
  require(known.words.empty() || known.words.size() == known.vocabulary_size,
          "the known vocabulary has {} names for {} words", known.words.size(), known.vocabulary_size);
  const auto refuse = [](bool given, std::string_view flag) {
    require(!given, "{} does not apply here, since the model says how words are chosen", flag);
  };
  refuse(options.stop_words != "auto", "--stop-words");
  refuse(!options.stem.empty(), "--stem");
  refuse(options.phrases, "--phrases");
  refuse(!known.grow && !options.extra_stop_words.empty(), "--extra-stop-words");
  refuse(!known.grow && options.min_df, "--min-df");
  refuse(!known.grow && options.max_df, "--max-df");
  require(options.vocab.empty() || !known.words.empty(),
          "the model's words have no names for --vocab to match; without it, words match by index");
}

void check_values(const ReadOptions& options) {
  const double max_df = options.max_df.value_or(1);
  require(max_df > 0 && max_df <= 1, "--max-df {} must be a share of the documents, above 0 and at most 1",
          max_df);
  const double threshold = options.phrase_threshold.value_or(default_phrase_threshold);
  require(threshold >= 0 && threshold <= 1, "--phrase-threshold {} must be from 0 to 1", threshold);
  require(options.phrases || !options.phrase_threshold, "--phrase-threshold needs --phrases");
  if (options.known) check_known(*options.known, options);
}

void check_model_fits(const KnownWords& known, const corpus::Source& source, const std::string& path) {
  const bool images = std::holds_alternative<corpus::ImageSource>(source);
  if (images && !known.filter.images)
    io::reject_at({path}, "holds images, but the model was not fitted to images");
  if (!images && known.filter.images)
    io::reject_at({path}, "is not a folder of images, but the model was fitted to one");
  if (std::holds_alternative<corpus::TextSource>(source) && known.words.empty()) {
    io::reject_at({path},
                  "is raw text, but the model's words have no names; give counts, or fit it with --vocab");
  }
}

Corpus read_counts(corpus::CountSource& source, const ReadOptions& options, const corpus::Budget& budget) {
  io::TextFile& file = source.file;
  std::optional<corpus::WordList> names;
  if (!options.vocab.empty())
    names = corpus::read_word_list({options.vocab, options.encoding, file.warnings()});
  const auto read = source.format == Format::uci    ? corpus::read_uci
                    : source.format == Format::ldac ? corpus::read_ldac
                                                    : corpus::read_matrix_market;
  Corpus result = read(file, std::move(names), budget);
  if (result.pairs.empty()) io::reject_at({file.path()}, "the corpus is empty: no document has a word");
  if (!options.known) return result;

  // LDA-C has no header, so its highest id says little.
  if (options.vocab.empty() && source.format != Format::ldac &&
      result.vocabulary_size < options.known->vocabulary_size) {
    file.warnings().add({file.path()},
                        fmt::format("has {} words and the model {}; without --vocab they match by index",
                                    result.vocabulary_size, options.known->vocabulary_size));
  }
  corpus::adopt_vocabulary(result, *options.known, file.path(), budget.threads);
  return result;
}

using Opener = std::function<corpus::Source(io::Warnings&)>;

Corpus read_any(const std::string& path, const Opener& open, const ReadOptions& options,
                io::Warnings& warnings) {
  const corpus::Budget budget(options);
  corpus::Source source = open(warnings);
  if (options.known) check_model_fits(*options.known, source, path);
  if (auto* counts = std::get_if<corpus::CountSource>(&source)) return read_counts(*counts, options, budget);
  if (const auto* images = std::get_if<corpus::ImageSource>(&source))
    return corpus::read_image_corpus(*images, path, options, budget, warnings);
  return corpus::read_text_corpus(std::get<corpus::TextSource>(source), path, options, budget, warnings);
}

Corpus read_checked(const std::string& path, const Opener& open, const ReadOptions& options) {
  check_values(options);
  io::Warnings warnings;
  Corpus result = read_any(path, open, options, warnings);
  if (const std::uint64_t tokens = result.tokens(); tokens > Corpus::max_tokens)
    io::reject_at({path}, "has {} tokens; the limit is {}", tokens, Corpus::max_tokens);
  if (options.warn) warnings.report(options.warn);
  return result;
}

}  // namespace

Corpus read_corpus(const std::string& path, const ReadOptions& options) {
  const auto open = [&](io::Warnings& warnings) {
    return corpus::open_source(path, options, warnings, corpus::Images::accept);
  };
  return read_checked(path, open, options);
}

Corpus corpus_from_texts(std::span<const std::string> texts, const ReadOptions& options) {
  const std::string name = "the list of texts";
  return read_checked(
      name,
      [&](io::Warnings&) {
        return corpus::open_held(name, {{"text", texts}}, options);
      },
      options);
}

}  // namespace equirun
