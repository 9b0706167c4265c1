#include <equirun/read_corpus.hpp>

#include "lib/corpus/count_formats.hpp"
#include "lib/corpus/source.hpp"
#include "lib/corpus/text_corpus.hpp"

namespace equirun {
namespace {

using corpus::Format;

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
  corpus::Source source = corpus::open_source(path, options, warnings);
  if (auto* counts = std::get_if<corpus::CountSource>(&source))
    return read_counts(counts->file, counts->format, options);
  return corpus::read_text_corpus(std::get<corpus::TextSource>(source), path, options, warnings);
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
