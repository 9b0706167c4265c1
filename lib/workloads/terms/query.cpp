#include "lib/workloads/terms/query.hpp"

#include <algorithm>
#include <array>
#include <equirun/post_query.hpp>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/text/dictionary.hpp"

namespace equirun {

namespace terms {

namespace {

constexpr std::size_t max_query_bytes = 16 << 10;
constexpr unsigned max_depth = 100;

// Word processors and Chinese keyboards type other forms of each.
using Spellings = std::initializer_list<std::string_view>;
const Spellings spaces{" ", "\t", "\n", "\r", "\u00a0", "\u3000"};
const Spellings openings{"(", "（"};
const Spellings closings{")", "）"};
const Spellings quotes{"\"", "“", "”", "„", "＂", "「", "」"};

std::size_t length_at(std::string_view text, std::size_t at, Spellings spellings) {
  for (const std::string_view spelling : spellings) {
    if (text.substr(at).starts_with(spelling)) return spelling.size();
  }
  return 0;
}

bool ends_a_word(std::string_view text, std::size_t at) {
  return at == text.size() ||
         std::ranges::any_of(std::array{spaces, openings, closings, quotes},
                             [&](Spellings spellings) { return length_at(text, at, spellings) != 0; });
}

std::string punctuated_name(std::string_view text) {
  text::Tokenizer tokenizer;
  const std::span<const text::Word> words = tokenizer.split(text);
  std::string rest(tokenizer.normalized());
  for (const text::Word& word : words)
    rest.replace(word.text.data() - tokenizer.normalized().data(), word.text.size(), word.text.size(), ' ');
  return io::trim(rest).empty() ? "" : text::with_single_spaces(tokenizer.normalized());
}

/// query = all { "OR" all };  all = one { ["AND"] one };  one = ("NOT" | "-") one | "(" query ")" | words
class Parser {
 public:
  Parser(std::string_view text, std::vector<std::string>& warnings) : text_(text), warnings_(warnings) {}

  Query parse() {
    if (text_.size() > max_query_bytes)
      fail(max_query_bytes, fmt::format("the limit is {} bytes", max_query_bytes));
    advance();
    if (next_.kind == Kind::end) return {};
    Query query = parse_any(0);
    if (next_.kind != Kind::end) fail(next_.offset, "this bracket was never opened");
    return query;
  }

 private:
  enum class Kind { end, words, both, either, negation, opening, closing };
  struct Token {
    Kind kind = Kind::end;
    std::size_t offset = 0;
    std::string_view text;
    std::string_view words;  ///< Without quotes.
  };

  [[noreturn]] void fail(std::size_t offset, const std::string& problem) const {
    throw QueryError(text_, offset, problem);
  }

  bool skip(Spellings spellings) {
    const std::size_t length = length_at(text_, at_, spellings);
    at_ += length;
    return length != 0;
  }

  Kind scan() {
    const std::size_t start = at_;
    if (at_ == text_.size()) return Kind::end;
    if (skip(openings)) return Kind::opening;
    if (skip(closings)) return Kind::closing;
    if (skip(quotes)) {
      const std::size_t inside = at_;
      while (at_ < text_.size() && length_at(text_, at_, quotes) == 0) ++at_;
      next_.words = text_.substr(inside, at_ - inside);
      if (!skip(quotes)) fail(start, "this quote is never closed");
      if (io::trim(next_.words).empty()) fail(start, "these quotes are empty");
      return Kind::words;
    }
    if (text_[at_++] == '-' && at_ < text_.size() && text_[at_] != '-' &&
        length_at(text_, at_, spaces) + length_at(text_, at_, closings) == 0) {
      return Kind::negation;
    }
    while (!ends_a_word(text_, at_)) ++at_;
    const std::string_view word = next_.words = text_.substr(start, at_ - start);
    return word == "AND"   ? Kind::both
           : word == "OR"  ? Kind::either
           : word == "NOT" ? Kind::negation
                           : Kind::words;
  }

  void advance() {
    last_ = next_;
    while (skip(spaces)) continue;
    next_.offset = at_;
    next_.kind = scan();
    next_.text = text_.substr(next_.offset, at_ - next_.offset);
  }

  bool accept(Kind kind) {
    if (next_.kind != kind) return false;
    advance();
    return true;
  }

  /// Drops parts without words, since the & of "fish & chips" should not rule out every post.
  static Query simplest(Query query) {
    std::erase_if(query.parts,
                  [](const Query& part) { return part.kind == Query::Kind::phrase && part.phrase.empty(); });
    return query.parts.empty()       ? Query::of({})
           : query.parts.size() == 1 ? std::move(query.parts.front())
                                     : std::move(query);
  }

  Query parse_any(unsigned depth) {
    Query query{Query::Kind::any_of};
    do query.parts.push_back(parse_all(depth));
    while (accept(Kind::either));
    return simplest(std::move(query));
  }

  Query parse_all(unsigned depth) {
    Query query{Query::Kind::all_of};
    do query.parts.push_back(parse_one(depth));
    while (accept(Kind::both) || next_.kind == Kind::words || next_.kind == Kind::negation ||
           next_.kind == Kind::opening);
    return simplest(std::move(query));
  }

  Query parse_one(unsigned depth) {
    const Token token = next_;
    if (depth > max_depth)
      fail(token.offset, fmt::format("brackets and NOTs are nested more than {} deep", max_depth));
    if (accept(Kind::negation)) return {Query::Kind::negation, {}, {parse_one(depth + 1)}};
    if (accept(Kind::opening)) {
      if (next_.kind == Kind::closing) fail(token.offset, "these brackets are empty");
      Query query = next_.kind == Kind::end ? Query() : parse_any(depth + 1);
      if (!accept(Kind::closing)) fail(token.offset, "this bracket is never closed");
      return query;
    }
    if (accept(Kind::words)) {
      Query query{Query::Kind::phrase, phrase_of(token.words), {}, punctuated_name(token.words)};
      if (!query.phrase.empty() && token.words.find('*') != std::string_view::npos)
        warnings_.push_back(fmt::format("the * in {} is no wildcard; join the forms of a word with OR",
                                        io::excerpt(token.words)));
      if (query.phrase.empty())
        warnings_.push_back(
            fmt::format("{} holds no word, and only words can be searched for", io::excerpt(token.text)));
      return query;
    }
    if (last_.kind == Kind::both || last_.kind == Kind::either || last_.kind == Kind::negation)
      fail(last_.offset, fmt::format("{} needs a word after it", last_.text));
    fail(token.offset, token.kind == Kind::closing ? "this bracket was never opened"
                                                   : fmt::format("{} needs a word before it", token.text));
  }

  std::string_view text_;
  std::vector<std::string>& warnings_;
  std::size_t at_ = 0;
  Token last_;
  Token next_;
};

}  // namespace

Phrase phrase_of(std::string_view text) {
  text::Tokenizer tokenizer;
  const std::span<const text::Word> words = tokenizer.split(text);
  Phrase phrase;
  for (std::size_t place = 0; place < words.size(); ++place) {
    const text::Word& word = words[place];
    const bool lone = word.is_cjk && !word.is_term;
    phrase.push_back({.text = std::string(word.text),
                      .overlaps = place > 0 && word.text.begin() < words[place - 1].text.end(),
                      .may_end_a_bigram = lone && place == 0,
                      .may_start_a_bigram = lone && place + 1 == words.size()});
  }
  return phrase;
}

std::vector<Phrase> Query::wanted_phrases(bool negated) const {
  std::vector<Phrase> phrases;
  if (!phrase.empty() && !negated) phrases.push_back(phrase);
  for (const Query& part : parts) {
    for (Phrase& found : part.wanted_phrases(negated != (kind == Kind::negation)))
      phrases.push_back(std::move(found));
  }
  return phrases;
}

Query parse_query(std::string_view text, std::vector<std::string>& warnings) {
  return Parser(text, warnings).parse();
}

}  // namespace terms

QueryError::QueryError(std::string_view query, std::size_t offset, const std::string& problem)
    : InputError(fmt::format("query {}, at character {}: {}", io::excerpt(query),
                             io::count_characters(query.substr(0, offset)) + 1, problem)),
      offset_(offset) {}

void check_query(std::string_view query) {
  std::vector<std::string> unused;
  terms::parse_query(query, unused);
}

std::string narrow_query(const std::vector<std::string>& queries, std::string_view term) {
  using namespace terms;
  std::string joined;
  const auto add = [&](std::string_view part, std::string_view before, std::string_view after) {
    bool one_word = !part.starts_with('-');
    for (std::size_t at = 0; at < part.size(); ++at) one_word &= !ends_a_word(part, at);
    if (!part.empty())
      joined += fmt::format("{}{}{}{}", joined.empty() ? "" : " AND ", one_word ? "" : before, part,
                            one_word ? "" : after);
  };
  for (const std::string& query : queries) {
    std::vector<std::string> unused;
    const Query parsed = parse_query(query, unused);
    if (parsed.kind == Query::Kind::all_of && parsed.parts.empty()) continue;
    const bool bracketed = parsed.kind == Query::Kind::any_of;
    add(io::trim(query), bracketed ? "(" : "", bracketed ? ")" : "");
  }
  // A name from a dictionary may hold quotes, which only separate its words.
  std::string bare(term);
  for (std::size_t at = 0; at < bare.size(); ++at) {
    if (const std::size_t length = length_at(bare, at, quotes)) bare.replace(at, length, 1, ' ');
  }
  add(bare, "\"", "\"");
  return joined;
}

}  // namespace equirun
