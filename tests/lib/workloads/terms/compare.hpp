#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "lib/workloads/terms/counter.hpp"

namespace equirun::terms {

/// The first difference between the two counters' answers, for both methods, or nothing.
inline std::optional<std::string> first_disagreement(Counter& counter, Counter& reference,
                                                     CountRequest request) {
  std::vector<CountedWord> expected = reference.hottest(request).words;
  for (const TermMethod method : {TermMethod::sort, TermMethod::count}) {
    request.method = method;
    if (method == TermMethod::count) {
      for (CountedWord& word : expected) word.examples.clear();
    }
    const std::vector<CountedWord> found = counter.hottest(request).words;
    if (found == expected) continue;
    return fmt::format("the {} method differs from the reference at place {} by {}", to_string(method),
                       std::ranges::mismatch(found, expected).in1 - found.begin() + 1,
                       to_string(request.ranking.rank));
  }
  const std::vector<std::uint32_t> words = Counted{expected}.ids(100);
  if (!words.empty() &&
      counter.count_pairs(request.matches, words) != reference.count_pairs(request.matches, words))
    return "the counts of neighbours differ from the reference";
  return std::nullopt;
}

}  // namespace equirun::terms
