#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace equirun::terms {

struct QueryWord {
  std::string text;       ///< Normalised.
  bool overlaps = false;  ///< A bigram that continues the one before it.
  // A lone CJK character at an end of a phrase may be part of a longer run, and so of a bigram.
  bool may_end_a_bigram = false;
  bool may_start_a_bigram = false;

  /// Whether a word of the index may stand for this one.
  [[nodiscard]] bool accepts(std::string_view word) const {
    return word == text || (may_end_a_bigram && word.ends_with(text)) ||
           (may_start_a_bigram && word.starts_with(text));
  }
};

/// Words that follow each other. One without words matches nothing.
using Phrase = std::vector<QueryWord>;

Phrase phrase_of(std::string_view text);

struct Query {
  enum class Kind { phrase, all_of, any_of, negation };

  Kind kind = Kind::all_of;  ///< With no parts, it matches every post.
  Phrase phrase;
  std::vector<Query> parts;
  /// The phrase with its punctuation, if it has any, such as C++. If the index has that name, only the name matches.
  std::string name;

  static Query of(Phrase words) { return {Kind::phrase, std::move(words)}; }

  /// The phrases that make a post match, as opposed to those that rule it out.
  [[nodiscard]] std::vector<Phrase> wanted_phrases(bool negated = false) const;
};

/// Throws QueryError. Appends a line to `warnings` for each part that holds no word.
Query parse_query(std::string_view text, std::vector<std::string>& warnings);

}  // namespace equirun::terms
