#include "lib/workloads/terms/phrases.hpp"

#include <algorithm>
#include <optional>

#include "lib/base/utf8.hpp"

namespace equirun::terms {

namespace {

constexpr std::size_t none = SIZE_MAX;

bool mostly(std::uint64_t together, std::uint64_t uses) {
  return together >= 2 && 2 * together > uses;
}

/// The one run of bigrams that the two make if they share a character.
std::optional<std::string> overlap(const std::string& first, const std::string& second) {
  const std::size_t shared = io::first_character(second).size;
  if (!first.ends_with(second.substr(0, shared))) return std::nullopt;
  const std::string run = first + second.substr(shared);
  const Phrase words = phrase_of(run);
  const std::size_t joint = phrase_of(first).size();
  return joint < words.size() && words[joint].overlaps ? std::optional(run) : std::nullopt;
}

std::string extend(const std::string& phrase, const std::string& word) {
  return phrase.empty() ? word : overlap(phrase, word).value_or(phrase + ' ' + word);
}

}  // namespace

std::vector<RankedTerm> join_phrases(std::vector<RankedTerm> terms, std::size_t paired,
                                     std::span<const std::uint32_t> pairs, const Measure& measure) {
  // A link needs most uses of both terms, so each has at most one link on each side. They form chains, or rings.
  std::vector<std::size_t> follower(paired, none);
  std::vector<bool> led(paired);
  for (std::size_t a = 0; a < paired; ++a) {
    for (std::size_t b = 0; b < paired; ++b) {
      if (a == b || !mostly(pairs[a * paired + b], std::max(terms[a].numbers.count, terms[b].numbers.count)))
        continue;
      follower[a] = b;
      led[b] = true;
    }
  }

  std::vector<RankedTerm> joined;
  std::vector<bool> taken(paired);
  for (const bool rings : {false, true}) {
    for (std::size_t head = 0; head < paired; ++head) {
      // Every pair in a chain can be common while the whole phrase is rare, so the chain is cut at that point.
      for (std::size_t next = rings || !led[head] ? head : none; next != none && !taken[next];) {
        RankedTerm phrase = terms[next];
        std::uint64_t most_uses = phrase.numbers.count;
        taken[next] = true;
        for (next = follower[next]; next != none && !taken[next]; next = follower[next]) {
          std::optional<RankedTerm> longer = measure(extend(phrase.text, terms[next].text));
          most_uses = std::max(most_uses, terms[next].numbers.count);
          if (!longer || !mostly(longer->numbers.count, most_uses)) break;
          phrase = std::move(*longer);
          taken[next] = true;
        }
        joined.push_back(std::move(phrase));
      }
    }
  }
  std::ranges::move(std::span(terms).subspan(paired), std::back_inserter(joined));
  return joined;
}

void complete_fragments(std::span<RankedTerm> terms, std::span<const Phrase> query, const Measure& measure) {
  for (const Phrase& phrase : query) {
    std::string asked;
    for (const QueryWord& word : phrase) asked = extend(asked, word.text);
    if (io::count_characters(asked) < 2) continue;
    for (RankedTerm& term : terms) {
      for (const std::optional<std::string>& run : {overlap(asked, term.text), overlap(term.text, asked)}) {
        std::optional<RankedTerm> whole = run ? measure(*run) : std::nullopt;
        if (!whole || !mostly(whole->numbers.count, term.numbers.count)) continue;
        term = std::move(*whole);
        break;
      }
    }
  }
}

}  // namespace equirun::terms
