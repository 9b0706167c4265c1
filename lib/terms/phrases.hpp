#pragma once

#include <functional>
#include <string>

#include "lib/terms/counter.hpp"

namespace equirun::terms {

struct RankedTerm {
  std::string text;
  TermNumbers numbers;
  std::vector<std::uint64_t> examples;
};

/// Joins terms that stand next to each other in most uses of each, and at least twice; the phrase replaces them.
/// `pairs` is Counter::count_pairs of the first `paired` terms. `measure` counts a phrase in the matching posts.
std::vector<RankedTerm> join_phrases(std::vector<RankedTerm> terms, std::size_t paired,
                                     std::span<const std::uint32_t> pairs,
                                     const std::function<RankedTerm(const std::string& phrase)>& measure);

}  // namespace equirun::terms
