#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lib/workloads/terms/counter.hpp"
#include "lib/workloads/terms/query.hpp"

namespace equirun::terms {

struct RankedTerm {
  std::string text;
  TermNumbers numbers;
  std::vector<std::uint64_t> examples;
};

/// Counts a phrase in the matching posts, or gives nothing if it could not be listed.
using Measure = std::function<std::optional<RankedTerm>(const std::string& phrase)>;

/// Joins terms that stand next to each other in most uses of each, and at least twice; the phrase replaces them.
/// `pairs` is Counter::count_pairs of the first `paired` terms.
std::vector<RankedTerm> join_phrases(std::vector<RankedTerm> terms, std::size_t paired,
                                     std::span<const std::uint32_t> pairs, const Measure& measure);

/// Bigrams that straddle an end of a Chinese query top its list. This completes each with the query's phrase
/// where most of its uses are there: for 台灣, 灣人 becomes 台灣人.
void complete_fragments(std::span<RankedTerm> terms, std::span<const Phrase> query, const Measure& measure);

}  // namespace equirun::terms
