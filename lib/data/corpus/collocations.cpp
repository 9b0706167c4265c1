#include "lib/data/corpus/collocations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"

namespace equirun::corpus {
namespace {

/// Rarer neighbours score highly by chance.
constexpr std::uint64_t min_phrase_count = 10;

/// Calls `visit(left, right)` for all neighbours that a phrase could join.
template <class Visit>
void for_each_neighbours(const TokenRows& rows, const PhraseSet& phrases, Visit visit) {
  for_each_row(rows.offsets, rows.tokens, [&](std::size_t /*document*/, std::span<const Token> row) {
    std::uint32_t left = 0;
    phrases.join(row, [&](Token token) {
      if (token.attached) visit(left, token.term);
      left = token.term;
    });
  });
}

/// Bouma's normalised pointwise mutual information.
double npmi(std::uint64_t together, std::uint64_t left, std::uint64_t right, std::uint64_t total) {
  const auto log_share = [total](std::uint64_t count) {
    return double{
        host::exact_log(static_cast<float>(static_cast<double>(count) / static_cast<double>(total)))};
  };
  return (log_share(left) + log_share(right)) / log_share(together) - 1;
}

/// The names of the neighbours that go together, where `phrases` are already joined.
///
/// A table of all distinct neighbours could outgrow the memory. So the terms are taken in ranges whose followers
/// fit: a pass lists those by the term before them, and each list is counted in one array.
std::vector<std::string> find_collocations(const TokenRows& rows, const PhraseSet& phrases, double threshold,
                                           const Budget& budget) {
  const text::Lexicon& lexicon = phrases.lexicon();
  std::vector<std::uint64_t> counts(lexicon.size());
  std::vector<std::uint64_t> starts(lexicon.size() + 1);
  for_each_row(rows.offsets, rows.tokens, [&](std::size_t /*document*/, std::span<const Token> row) {
    std::uint32_t left = 0;
    phrases.join(row, [&](Token token) {
      ++counts[token.term];
      starts[left + 1] += token.attached;
      left = token.term;
    });
  });
  const std::uint64_t total = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<std::string> found;
  std::vector<std::uint64_t> together(lexicon.size());
  const auto judge = [&](std::size_t left, std::uint32_t right) {
    const std::uint64_t count = std::exchange(together[right], 0);
    if (count >= min_phrase_count && left != right &&
        npmi(count, counts[left], counts[right], total) >= threshold)
      found.push_back(
          fmt::format("{}{}{}", lexicon[static_cast<std::uint32_t>(left)], phrase_joint, lexicon[right]));
  };
  for (std::size_t first = 0, end = 0; first < lexicon.size(); first = end) {
    end = window_end(starts, first, 2 * budget.most_pairs);
    if (end == first + 1) {
      // Its list may be too long for the memory, and one term needs none.
      for_each_neighbours(rows, phrases, [&](std::uint32_t left, std::uint32_t right) {
        if (left == first) ++together[right];
      });
      for (std::uint32_t right = 0; right < lexicon.size(); ++right) judge(first, right);
      continue;
    }
    PageVector<std::uint32_t> followers(starts[end] - starts[first]);
    std::vector<std::uint64_t> next(&starts[first], &starts[end]);
    for_each_neighbours(rows, phrases, [&](std::uint32_t left, std::uint32_t right) {
      if (left >= first && left < end) followers[next[left - first]++ - starts[first]] = right;
    });
    for (std::size_t left = first; left < end; ++left) {
      const auto list =
          std::span(followers).subspan(starts[left] - starts[first], starts[left + 1] - starts[left]);
      for (const std::uint32_t right : list) ++together[right];
      for (const std::uint32_t right : list) judge(left, right);
    }
  }
  return found;
}

/// Takes out the phrases that the vocabulary would lose, so that their words count instead. That changes what the
/// others match, so it repeats; the longest go first, since shorter ones gain by it.
void prune_phrases(const TokenRows& rows, FrequencyLimits limits, PhraseSet& phrases,
                   std::vector<std::uint32_t>& terms) {
  const text::Lexicon& lexicon = phrases.lexicon();
  while (!terms.empty()) {
    std::vector<std::uint32_t> frequencies(lexicon.size());
    std::vector<std::uint64_t> counts(lexicon.size());
    phrases.count(rows, [&](std::span<const Pair> pairs) {
      for (const auto [term, count] : pairs) {
        ++frequencies[term];
        counts[term] += count;
      }
    });
    const auto joints_if_failing = [&](std::uint32_t term) {
      const bool fails = counts[term] < min_phrase_count || limits.too_rare(frequencies[term]) ||
                         limits.too_common(frequencies[term], rows.offsets.size() - 1);
      return fails ? std::ranges::count(lexicon[term], phrase_joint) : 0;
    };
    const auto most = joints_if_failing(std::ranges::max(terms, {}, joints_if_failing));
    if (most == 0) return;
    const auto failing = std::partition(terms.begin(), terms.end(),
                                        [&](std::uint32_t term) { return joints_if_failing(term) < most; });
    for (const std::uint32_t term : std::span(failing, terms.end())) phrases.remove(term);
    terms.erase(failing, terms.end());
  }
}

}  // namespace

std::vector<std::string> find_phrases(const TokenRows& rows, double threshold, FrequencyLimits limits,
                                      const Budget& budget, PhraseSet& phrases) {
  // The first round joins words, and the second also joins what the first made.
  constexpr int rounds = 2;
  std::vector<std::uint32_t> terms;
  for (int round = 0; round < rounds; ++round) {
    for (const std::string& name : find_collocations(rows, phrases, threshold, budget))
      terms.push_back(phrases.add(name));
  }
  std::ranges::sort(terms, {}, [&](std::uint32_t term) { return phrases.lexicon()[term]; });
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  prune_phrases(rows, limits, phrases, terms);

  std::vector<std::string> names(terms.size());
  std::ranges::transform(terms, names.begin(), [&](std::uint32_t term) { return phrases.lexicon()[term]; });
  std::ranges::sort(names);
  return names;
}

}  // namespace equirun::corpus
