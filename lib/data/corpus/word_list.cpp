#include "lib/base/ascii.hpp"
#include "lib/data/corpus/count_formats.hpp"
#include "lib/data/text/lexicon.hpp"

namespace equirun::corpus {

WordList read_word_list(io::TextFile file) {
  std::vector<std::string> words;
  for (io::Chunk chunk; file.read(chunk);) {
    for (std::string_view rest = chunk.text; !rest.empty();)
      words.emplace_back(io::trim(io::take_until(rest, '\n')));
    if (words.size() > Corpus::max_words) {
      io::reject_at({file.path()}, "has more words than the limit of {}", Corpus::max_words);
    }
  }
  while (!words.empty() && words.back().empty()) words.pop_back();
  if (words.empty()) io::reject_at({file.path()}, "the vocabulary is empty");
  text::Lexicon seen;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::uint32_t distinct = seen.size();
    if (words[index].empty()) {
      file.warnings().add({file.path(), index + 1}, "a blank line leaves a word unnamed");
    } else if (seen.intern(words[index]) < distinct) {
      file.warnings().add({file.path(), index + 1}, "repeats an earlier word; each keeps its own id");
    }
  }
  return {file.path(), std::move(words)};
}

}  // namespace equirun::corpus
