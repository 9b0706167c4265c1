#include "lib/data/corpus/phrases.hpp"

#include <algorithm>

#include "lib/base/ascii.hpp"

namespace equirun::corpus {

bool may_join(const text::Word& left, const text::Word& right) {
  const auto takes_part = [](const text::Word& word) {
    return word.is_term && !word.is_cjk && !io::is_digit(word.text.front());
  };
  if (!takes_part(left) || !takes_part(right)) return false;
  const std::string_view gap(left.text.data() + left.text.size(), right.text.data());
  return gap == " " || gap == "-" || gap == "_" || gap == "\u2010" ||
         (io::trim(gap).empty() && std::ranges::count(gap, '\n') < 2);
}

std::uint32_t PhraseSet::add(std::string_view name) {
  std::string_view rest = name;
  std::uint32_t node = lexicon_.intern(io::take_until(rest, phrase_joint));
  while (!rest.empty()) {
    const std::string_view word = io::take_until(rest, phrase_joint);
    const std::uint64_t step = edge(node, lexicon_.intern(word));
    const std::uint32_t child = lexicon_.intern({name.data(), word.data() + word.size()});
    nodes_.resize(lexicon_.size());
    nodes_[node].has_children = true;
    children_.emplace(step, child);
    node = child;
  }
  nodes_.resize(lexicon_.size());
  nodes_[node].is_phrase = true;
  return node;
}

}  // namespace equirun::corpus
