// Phrases: runs of words that count as one, named like "prime_minister". No word of raw text has an underscore.
#pragma once

#include <bit>
#include <cstdint>
#include <equirun/corpus.hpp>
#include <span>
#include <string>
#include <string_view>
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
  [[nodiscard]] bool contains(std::uint32_t term) const {
    return term < nodes_.size() && nodes_[term].is_phrase;
  }
  [[nodiscard]] const text::Lexicon& lexicon() const { return lexicon_; }

  /// Calls `visit(token)` for each of a document's tokens, with the leftmost, longest phrases in place of their words.
  template <class Visit>
  void join(std::span<const Token> row, Visit visit) const {
    for (std::size_t at = 0; at < row.size();) {
      Token longest = row[at++];
      std::uint32_t node = longest.term;
      for (std::size_t next = at; next < row.size() && row[next].attached && has_children(node);) {
        node = child_of(node, row[next++].term);
        if (node == none) break;
        if (!nodes_[node].is_phrase) continue;
        longest.term = node & INT32_MAX;
        at = next;
      }
      visit(longest);
    }
  }

 private:
  struct Node {
    bool is_phrase = false;
    bool has_children = false;
  };

  static constexpr std::uint32_t none = UINT32_MAX;

  struct Edge {
    std::uint32_t parent = none;
    std::uint32_t word = none;
    std::uint32_t child = none;
  };

  /// The edge's slot, or the empty one where it would go. Most lookups miss, which std::unordered_map makes slow.
  [[nodiscard]] std::size_t slot_of(std::uint32_t parent, std::uint32_t word) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::size_t at =
        (std::uint64_t{parent} << 32 | word) * golden_ratio >> (64 - std::countr_zero(edges_.size()));
    while (edges_[at].child != none && (edges_[at].parent != parent || edges_[at].word != word))
      at = (at + 1) & (edges_.size() - 1);
    return at;
  }
  [[nodiscard]] std::uint32_t child_of(std::uint32_t parent, std::uint32_t word) const {
    return edges_[slot_of(parent, word)].child;
  }
  void add_edge(Edge edge);
  [[nodiscard]] bool has_children(std::uint32_t node) const {
    return node < nodes_.size() && nodes_[node].has_children;
  }

  text::Lexicon& lexicon_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_{16};  ///< Linear probing; at most an eighth full.
  std::size_t edge_count_ = 0;
};

/// Fills `phrases` with the runs of two to four words whose parts go together with an NPMI of at least `threshold`.
/// Once the documents are joined, each is within `limits`. Returns their names in byte order.
std::vector<std::string> find_phrases(const TokenRows& rows, double threshold, FrequencyLimits limits,
                                      const Budget& budget, PhraseSet& phrases);

}  // namespace equirun::corpus
