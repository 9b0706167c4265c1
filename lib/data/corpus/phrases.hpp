// Phrases: runs of words that count as one, named like "prime_minister". No word of raw text has an underscore.
#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lib/data/corpus/budget.hpp"
#include "lib/data/corpus/vocabulary.hpp"
#include "lib/data/corpus/windows.hpp"
#include "lib/data/text/lexicon.hpp"
#include "lib/data/text/tokenizer.hpp"

namespace equirun::corpus {

inline constexpr char phrase_joint = '_';

/// Whether a phrase may run from one word to the next: only spaces within a paragraph, a hyphen or an underscore
/// lie between them. Numbers take no part, and nor do bigrams, which overlap.
bool may_join(const text::Word& left, const text::Word& right);

/// A term in its place in a document.
struct Token {
  std::uint32_t term : 31;
  std::uint32_t attached : 1;  ///< A phrase may run from the token before to this one.
};

/// Documents as their terms in order, in compressed rows.
struct TokenRows {
  std::vector<std::uint64_t> offsets{0};
  HostArray<Token> tokens;
};

/// A trie of phrases. Its nodes are terms: each phrase, and each start of one, is given an id in the lexicon.
class PhraseSet {
 public:
  explicit PhraseSet(text::Lexicon& lexicon) : lexicon_(lexicon) {}

  /// Returns the phrase's term. `name` lies outside the lexicon.
  std::uint32_t add(std::string_view name);
  void remove(std::uint32_t term) { nodes_[term].is_phrase = false; }
  [[nodiscard]] const text::Lexicon& lexicon() const { return lexicon_; }

  /// Calls `visit(token)` for each of a document's tokens, with the leftmost, longest phrases in place of their words.
  template <class Visit>
  void join(std::span<const Token> row, Visit visit) const {
    for (std::size_t at = 0; at < row.size();) {
      Token longest = row[at++];
      std::uint32_t node = longest.term;
      for (std::size_t next = at; next < row.size() && row[next].attached && has_children(node);) {
        const auto child = children_.find(edge(node, row[next++].term));
        if (child == children_.end()) break;
        node = child->second;
        if (!nodes_[node].is_phrase) continue;
        longest.term = node & INT32_MAX;
        at = next;
      }
      visit(longest);
    }
  }

  /// Calls `visit(pairs)` with each document's counts after joining, in no order of words.
  template <class Visit>
  void count(const TokenRows& rows, Visit visit) const {
    std::vector<std::uint32_t> counts(lexicon_.size());
    std::vector<Pair> pairs;
    for_each_row(rows.offsets, rows.tokens, [&](std::size_t /*document*/, std::span<const Token> row) {
      pairs.clear();
      join(row, [&](Token token) {
        if (counts[token.term]++ == 0) pairs.push_back({token.term, 0});
      });
      for (Pair& pair : pairs) pair.count = std::exchange(counts[pair.word], 0);
      visit(std::span<const Pair>(pairs));
    });
  }

 private:
  struct Node {
    bool is_phrase = false;
    bool has_children = false;
  };

  static std::uint64_t edge(std::uint32_t node, std::uint32_t word) {
    return std::uint64_t{node} << 32 | word;
  }
  [[nodiscard]] bool has_children(std::uint32_t node) const {
    return node < nodes_.size() && nodes_[node].has_children;
  }

  text::Lexicon& lexicon_;
  std::vector<Node> nodes_;
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
};

/// Fills `phrases` with the runs of two to four words whose parts go together with an NPMI of at least `threshold`.
/// Once the documents are joined, each is within `limits`. Returns their names in byte order.
std::vector<std::string> find_phrases(const TokenRows& rows, double threshold, FrequencyLimits limits,
                                      const Budget& budget, PhraseSet& phrases);

}  // namespace equirun::corpus
