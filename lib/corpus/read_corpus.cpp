#include <equirun/read_corpus.hpp>

#include "lib/corpus/count_formats.hpp"
#include "lib/corpus/format.hpp"

namespace equirun {

Corpus read_corpus(const std::string& path, const ReadOptions& options) {
  using corpus::Format;
  io::Warnings warnings;
  io::TextFile file(path, options.encoding, warnings);
  const std::optional<Format> format = corpus::detect_count_format(file.peek());
  if (!format) io::reject_at({path}, "is not UCI bag of words, LDA-C or Matrix Market");
  std::optional<corpus::WordList> names;
  if (!options.vocab.empty()) names = corpus::read_word_list({options.vocab, options.encoding, warnings});
  const auto read = *format == Format::uci    ? corpus::read_uci
                    : *format == Format::ldac ? corpus::read_ldac
                                              : corpus::read_matrix_market;
  Corpus result = read(file, std::move(names), options.threads);
  result.validate();
  if (options.warn) warnings.report(options.warn);
  return result;
}

}  // namespace equirun
