// Finds where the words of a query stand in the text of a post.
#include <algorithm>

#include "lib/base/utf8.hpp"
#include "lib/data/text/markup.hpp"
#include "lib/data/text/tokenizer.hpp"
#include "lib/workloads/terms/browse/browse.hpp"

namespace equirun::terms {

namespace {

/// For each byte of `normalized`, which a Tokenizer made of `text`, the bytes of `text` that it came from.
/// The tokenizer keeps no such map, as indexing has no use for one, so this aligns its input with its output.
std::vector<TextRange> origins(std::string_view text, std::string_view normalized) {
  std::string buffer;
  std::vector<text::Replacement> replaced;
  const std::string_view stripped = text::strip_markup(text, buffer, &replaced);
  std::vector<TextRange> sources;
  std::size_t kept = 0;
  for (const text::Replacement& markup : replaced) {
    for (; kept < markup.start; ++kept) sources.push_back({kept, kept + 1});
    sources.resize(markup.stripped_end, {markup.start, markup.end});
    kept = markup.end;
  }
  for (; kept < text.size(); ++kept) sources.push_back({kept, kept + 1});

  text::Tokenizer tokenizer;
  tokenizer.split({});
  const std::size_t padding = tokenizer.normalized().size();
  const auto normalize = [&](std::string_view part) {
    tokenizer.split(part);
    return tokenizer.normalized().substr(0, tokenizer.normalized().size() - padding);
  };

  // Characters that compose, as a letter and its accent do, fit the output only when taken together.
  constexpr std::size_t longest_cluster = 1024;
  std::vector<TextRange> ranges;
  for (std::size_t start = 0, end = 0; end < stripped.size() && end - start < longest_cluster;) {
    end += io::first_character(stripped.substr(end)).size;
    const std::string_view rest = normalized.substr(ranges.size());
    std::string_view part = stripped.substr(start, end - start);
    if (!rest.starts_with(part)) part = normalize(part);
    if (!rest.starts_with(part)) continue;
    ranges.insert(ranges.end(), part.size(), {sources[start].start, sources[end - 1].end});
    start = end;
  }
  ranges.resize(normalized.size(), {text.size(), text.size()});
  return ranges;
}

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
