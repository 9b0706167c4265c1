#include <equirun/corpus.hpp>

#include <algorithm>

#include "lib/base/diagnostics.hpp"
#include "lib/base/require.hpp"
#include "lib/data/corpus/windows.hpp"
#include "lib/data/corpus/word_name.hpp"

namespace equirun {

std::uint64_t Corpus::tokens() const {
  std::uint64_t total = 0;
  pairs.for_each_piece([&](std::span<const Pair> piece) {
    for (const Pair pair : piece) total += pair.count;
  });
  return total;
}

std::string Corpus::word_name(std::uint32_t word) const {
  return corpus::word_name(words, first_word_id, word);
}

std::string Corpus::document_name(std::size_t index) const {
  return document_names.empty() ? std::to_string(index + 1) : document_names[index];
}

void Corpus::validate(unsigned threads) const {
  require(!offsets.empty() && offsets.front() == 0 && offsets.back() == pairs.size() &&
              std::is_sorted(offsets.begin(), offsets.end()),
          "the corpus's offsets must rise from 0 to its number of pairs, {}", pairs.size());
  require(documents() <= max_documents, "the corpus has {} documents; the limit is {}", documents(),
          max_documents);
  require(vocabulary_size <= max_words, "the corpus has {} words; the limit is {}", vocabulary_size,
          max_words);
  require(words.empty() || words.size() == vocabulary_size, "the corpus has {} names for {} words",
          words.size(), vocabulary_size);
  require(document_names.empty() || document_names.size() == documents(),
          "the corpus has {} names for {} documents", document_names.size(), documents());
  require(previews.empty() || previews.size() == documents(), "the corpus has {} previews for {} documents",
          previews.size(), documents());
  for (const Column& column : kept_columns) {
    require(column.values.size() == documents(), "the column {} has {} values for {} documents",
            io::excerpt(column.name), column.values.size(), documents());
  }

  const std::size_t parts =
      pairs.on_disk() ? 1 : std::clamp<std::size_t>(pairs.size() >> 19, 1, thread_count(threads));
  struct alignas(64) Tokens {
    std::uint64_t count = 0;
  };
  std::vector<Tokens> tokens(parts);
  const auto require_few = [](std::uint64_t count) {
    require(count <= max_tokens, "the corpus has more tokens than the limit of {}", max_tokens);
  };
  corpus::for_each_row_in_parts(
      offsets, pairs, parts, [&](std::size_t part, std::size_t index, std::span<const Pair> row) {
        std::uint32_t lowest = 0;
        for (const auto [word, count] : row) {
          if (word >= vocabulary_size) {
            reject("document {} has word index {} in a vocabulary of {}", index + 1, word, vocabulary_size);
          }
          if (word < lowest)
            reject("document {} has word index {} repeated or out of order", index + 1, word);
          if (count == 0) reject("document {} has a count of 0 for word index {}", index + 1, word);
          lowest = word + 1;
          tokens[part].count += count;
        }
        require_few(tokens[part].count);
      });
  std::uint64_t total = 0;
  for (const Tokens own : tokens) total += own.count;
  require_few(total);
  require(total > 0, "the corpus is empty: no document has a word");
}

}  // namespace equirun
