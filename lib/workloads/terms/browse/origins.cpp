#include "lib/workloads/terms/browse/origins.hpp"

#include "lib/base/utf8.hpp"
#include "lib/data/text/markup.hpp"
#include "lib/data/text/tokenizer.hpp"

namespace equirun::terms {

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

}  // namespace equirun::terms
