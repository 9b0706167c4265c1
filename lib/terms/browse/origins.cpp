#include "lib/terms/browse/origins.hpp"

#include <algorithm>
#include <array>

#include "lib/io/ascii.hpp"
#include "lib/io/utf8.hpp"
#include "lib/text/markup.hpp"
#include "lib/text/tokenizer.hpp"

namespace equirun::terms {

namespace {

/// Tells where markup ends, once it is known to start.
class MarkupEnds {
 public:
  explicit MarkupEnds(std::string_view text) : text_(io::to_lower(text)) {
    for (Block& block : blocks_) block.last_closer = text_.rfind(block.closer);
  }

  [[nodiscard]] std::size_t after(std::size_t start) const {
    const std::string_view rest = std::string_view(text_).substr(start);
    for (const auto& [opener, closer, last_closer] : blocks_) {
      if (rest.starts_with(opener) && last_closer != std::string::npos && last_closer > start)
        return start + rest.find(closer) + closer.size();
    }
    const auto until = [&](const auto& stops) {
      return start + (std::ranges::find_if(rest, stops) - rest.begin());
    };
    if (rest[0] == '\x1b') return until(io::is_letter) + 1;
    if (const std::size_t kind = std::string_view("<[&").find(rest[0]); kind != std::string::npos)
      return until([kind](char c) { return c == ">];"[kind]; }) + 1;
    return until([](char c) {
      return !io::is_ascii(c) || c <= ' ' || std::string_view("<>\"[]").find(c) != std::string::npos;
    });
  }

 private:
  struct Block {
    std::string_view opener;
    std::string_view closer;
    std::size_t last_closer = 0;
  };

  std::string text_;
  std::array<Block, 3> blocks_{{{"<!--", "-->"}, {"<script", "</script>"}, {"<style", "</style>"}}};
};

/// Each piece of markup became one character, which differs from its first, except that of "&amp;".
std::vector<TextRange> stripped_origins(std::string_view text, std::string_view stripped) {
  const MarkupEnds ends(text);
  std::string buffer;
  const auto is_entity = [&](std::size_t at) {
    const std::string_view name = text.substr(at, text.find_first_of("&;", at + 1) - at + 1);
    return text::strip_markup(name, buffer) == "&";
  };
  std::vector<TextRange> ranges;
  for (std::size_t at = 0; at < text.size() && ranges.size() < stripped.size();) {
    const std::string_view rest = stripped.substr(ranges.size());
    const bool kept = text[at] == rest[0] && (text[at] != '&' || !is_entity(at));
    const std::size_t end = kept ? at + 1 : std::clamp(ends.after(at), at + 1, text.size());
    ranges.insert(ranges.end(), kept ? 1 : io::first_character(rest).size, {at, end});
    at = end;
  }
  ranges.resize(stripped.size(), {text.size(), text.size()});
  return ranges;
}

}  // namespace

std::vector<TextRange> origins(std::string_view text, std::string_view normalized) {
  std::string buffer;
  const std::string_view stripped = text::strip_markup(text, buffer);
  const std::vector<TextRange> sources = stripped_origins(text, stripped);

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
