#include "lib/workloads/terms/browse/marks.hpp"

#include <algorithm>

#include "lib/data/text/tokenizer.hpp"
#include "lib/workloads/terms/browse/origins.hpp"

namespace equirun::terms {

namespace {

bool starts_with(std::span<const text::Word> words, const Phrase& phrase) {
  if (words.size() < phrase.size()) return false;
  for (std::size_t place = 0; place < phrase.size(); ++place) {
    if (!phrase[place].accepts(words[place].text)) return false;
    if (place > 0 && phrase[place].overlaps != (words[place].text.begin() < words[place - 1].text.end()))
      return false;
  }
  return true;
}

}  // namespace

std::vector<TextRange> find_marks(std::string_view text, std::span<const Phrase> phrases) {
  if (phrases.empty()) return {};
  text::Tokenizer tokenizer;
  const std::span<const text::Word> words = tokenizer.split(text);
  const std::string_view normalized = tokenizer.normalized();

  std::vector<bool> marked(normalized.size());
  const auto mark = [&](const char* start, const char* end) {
    std::fill_n(marked.begin() + (start - normalized.data()), end - start, true);
  };
  for (const Phrase& phrase : phrases) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (!starts_with(words.subspan(at), phrase)) continue;
      // A lone character at either end takes only its half of a bigram.
      const std::string_view first = words[at].text;
      const std::string& head = phrase.front().text;
      const char* const start = first.data() + first.size() - head.size();
      const char* const end = words[at + phrase.size() - 1].text.data() + phrase.back().text.size();
      if (phrase.size() > 1) mark(start, end);
      if (phrase.size() == 1 && first.starts_with(head)) mark(first.data(), end);
      if (phrase.size() == 1 && first.ends_with(head)) mark(start, start + head.size());
    }
  }

  const std::vector<TextRange> sources = origins(text, normalized);
  std::vector<TextRange> marks;
  for (std::size_t at = 0; at < marked.size(); ++at) {
    if (!marked[at] || sources[at].start == sources[at].end) continue;
    const bool continues = !marks.empty() && (marked[at - 1] || sources[at].start <= marks.back().end);
    if (!continues) marks.push_back(sources[at]);
    marks.back().end = sources[at].end;
  }
  return marks;
}

}  // namespace equirun::terms
