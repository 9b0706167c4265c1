// LDA-C: a line for each document, "N id:count ...", with ids from 0.

#include <algorithm>

#include "lib/data/corpus/count_formats.hpp"
#include "lib/data/corpus/number_scanner.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/io/pipeline.hpp"

namespace equirun::corpus {
namespace {

struct DocumentBatch {
  io::Chunk chunk;
  Rows rows;
  std::uint32_t words_seen = 0;
};

void parse_documents(DocumentBatch& batch, const io::TextFile& file, std::uint64_t words) {
  const Quantity length{"number of entries", 0, UINT32_MAX};
  const Quantity word_id{"word id", 0, words - 1};
  batch.rows.clear();
  std::uint64_t next_line = batch.chunk.first_line;
  for (NumberScanner scanner(batch.chunk, file.path()); scanner.find_line(); scanner.end_line()) {
    for (; next_line < scanner.place().line; ++next_line) {
      file.warnings().add({file.path(), next_line},
                          "skipped a line without numbers; an empty document is \"0\"");
    }
    ++next_line;

    const std::uint64_t expected = scanner.number(length);
    std::uint64_t found = 0;
    for (; !scanner.at_line_end(); ++found) {
      const auto word = static_cast<std::uint32_t>(scanner.number(word_id, ':'));
      if (!scanner.accept(':'))
        io::reject_at(scanner.place(), "the word id {} has no \":count\" after it", word);
      batch.rows.pairs.push_back({word, static_cast<std::uint32_t>(scanner.number(word_count))});
      batch.words_seen = std::max(batch.words_seen, word + 1);
    }
    if (found != expected) {
      io::reject_at(scanner.place(), "the line gives {} as its number of entries, but has {}", expected,
                    found);
    }
    batch.rows.end_row();
  }
}

}  // namespace

Corpus read_ldac(io::TextFile& file, std::optional<WordList> names, const Budget& budget) {
  Corpus corpus{.pairs = budget.array<Pair>()};
  if (names) corpus.words = std::move(names->words);
  corpus.vocabulary_size = static_cast<std::uint32_t>(corpus.words.size());
  const std::uint64_t words = names ? corpus.vocabulary_size : Corpus::max_words;
  io::run_pipeline<DocumentBatch>(
      budget.threads, [&](DocumentBatch& batch) { return file.read(batch.chunk); },
      [&](DocumentBatch& batch) { parse_documents(batch, file, words); },
      [&](DocumentBatch& batch) {
        batch.rows.append_to(corpus, file.path());
        corpus.vocabulary_size = std::max(corpus.vocabulary_size, batch.words_seen);
      });
  tidy_rows(corpus, file.path(), budget.threads);
  return corpus;
}

}  // namespace equirun::corpus
