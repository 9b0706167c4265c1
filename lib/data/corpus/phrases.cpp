#include "lib/data/corpus/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/ascii.hpp"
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
      // A range of one term is counted directly, since its list might not fit in memory.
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

/// Removes the phrases that fail the frequency limits, so that their words count instead. That changes the counts of
/// the others, so it repeats. The longest go first, since their matches may pass to shorter ones.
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
