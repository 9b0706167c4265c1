#include "lib/data/corpus/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/ascii.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"

namespace equirun::corpus {
namespace {

/// Rarer neighbours score highly by chance.
constexpr std::uint64_t min_phrase_count = 10;

/// How many threads may each have a few numbers for every term.
std::size_t parts_for(const TokenRows& rows, const PhraseSet& phrases, const Budget& budget) {
  const std::size_t terms = phrases.lexicon().size() + 1;
  return std::clamp<std::size_t>(
      std::min(rows.tokens.size() / (4 * terms), budget.memory_bytes / (256 * terms)), 1, budget.threads);
}

/// Calls `visit(part, left, token)` for every token, with the phrases joined. `left` is the term before it.
template <class Visit>
void for_each_token(const TokenRows& rows, const PhraseSet& phrases, std::size_t parts, Visit visit) {
  for_each_row_in_parts(
      rows.offsets, rows.tokens, parts,
      [&](std::size_t part, std::size_t /*document*/, std::span<const Token> row) {
        std::uint32_t left = 0;
        phrases.join(row, [&](Token token) { visit(part, std::exchange(left, token.term + 0U), token); });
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
  const std::size_t parts = parts_for(rows, phrases, budget);
  using Counts = std::vector<std::vector<std::uint64_t>>;  // By part, then by term.
  Counts own(parts, std::vector<std::uint64_t>(lexicon.size()));
  Counts next = own;
  for_each_token(rows, phrases, parts, [&](std::size_t part, std::uint32_t left, Token token) {
    ++own[part][token.term];
    next[part][left] += token.attached;
  });
  const std::vector<std::uint64_t> counts = add_up(std::move(own));
  const std::uint64_t total = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  std::vector<std::uint64_t> starts(lexicon.size() + 1);
  for (std::size_t left = 0; left < lexicon.size(); ++left) {
    starts[left + 1] = starts[left];
    for (std::vector<std::uint64_t>& place : next)
      starts[left + 1] += std::exchange(place[left], starts[left + 1]);
  }

  std::vector<std::vector<std::string>> found(parts);
  Counts together(parts, std::vector<std::uint64_t>(lexicon.size()));
  const auto judge = [&](std::size_t part, std::size_t left, std::uint32_t right) {
    const std::uint64_t count = std::exchange(together[part][right], 0);
    if (count >= min_phrase_count && left != right &&
        npmi(count, counts[left], counts[right], total) >= threshold)
      found[part].push_back(
          fmt::format("{}{}{}", lexicon[static_cast<std::uint32_t>(left)], phrase_joint, lexicon[right]));
  };
  for (std::size_t first = 0, end = 0; first < lexicon.size(); first = end) {
    end = window_end(starts, first, 2 * budget.most_pairs);
    if (end == first + 1) {
      // A range of one term is counted directly, since its list might not fit in memory.
      for_each_token(rows, phrases, 1, [&](std::size_t part, std::uint32_t left, Token token) {
        if (token.attached && left == first) ++together[part][token.term];
      });
      for (std::uint32_t right = 0; right < lexicon.size(); ++right) judge(0, first, right);
      continue;
    }
    PageVector<std::uint32_t> followers(starts[end] - starts[first]);
    for_each_token(rows, phrases, parts, [&](std::size_t part, std::uint32_t left, Token token) {
      if (token.attached && left >= first && left < end)
        followers[next[part][left]++ - starts[first]] = token.term;
    });
    constexpr std::size_t run = 16;
    parallel_for(
        divide_up(end - first, run), static_cast<unsigned>(parts), [&](std::size_t index, unsigned part) {
          for (std::size_t left = first + index * run; left < std::min(first + (index + 1) * run, end);
               ++left) {
            const auto list =
                std::span(followers).subspan(starts[left] - starts[first], starts[left + 1] - starts[left]);
            if (list.size() < min_phrase_count) continue;
            for (const std::uint32_t right : list) ++together[part][right];
            for (const std::uint32_t right : list) judge(part, left, right);
          }
        });
  }
  for (std::vector<std::string>& more : std::span(found).subspan(1))
    std::ranges::move(more, std::back_inserter(found[0]));
  return std::move(found[0]);
}

struct Usage {
  std::uint64_t count = 0;
  std::uint32_t documents = 0;
  std::uint32_t last_document = UINT32_MAX;
};

/// The phrases that each document of a part holds. It is joined again only when one of those has been removed.
class alignas(64) Matches {
 public:
  Matches(const Budget& budget, std::size_t parts, std::size_t terms) : usage(terms) {
    for (HostArray<std::uint32_t>* each : {&last_, &next_})
      each->spill_beyond(budget.most_pairs / (2 * parts), budget.scratch);
  }

  void begin_pass() {
    std::ranges::fill(usage, Usage{});
    std::swap(last_, next_);
    next_.resize(0);
    read_ = 0;
  }

  /// The documents come in the same order in each pass.
  void count(std::uint32_t document, std::span<const Token> row, const PhraseSet& phrases) {
    bool stale = last_.empty();
    own_.assign(1, 0);
    if (!stale) {
      own_.assign(&last_[read_], &last_[read_] + last_[read_]);
      constexpr std::size_t step = 1 << 18;
      if (read_ / step != (read_ + own_.size()) / step) last_.release();
      read_ += own_.size();
      stale = !std::all_of(own_.begin() + 1, own_.end(),
                           [&](std::uint32_t term) { return phrases.contains(term); });
    }
    if (stale) {
      own_.resize(row.size() + 1);
      std::size_t size = 1;
      phrases.join(row, [&](Token token) {
        own_[size] = token.term;
        size += phrases.contains(token.term) ? 1 : 0;
      });
      own_.resize(size);
      own_[0] = narrow<std::uint32_t>(size);
    }
    for (const std::uint32_t term : std::span(own_).subspan(1)) {
      ++usage[term].count;
      usage[term].documents += std::exchange(usage[term].last_document, document) != document ? 1 : 0;
    }
    next_.append(own_.data(), own_.size());
  }

  std::vector<Usage> usage;  ///< By term.

 private:
  // A record for each document: its own size, then the phrases.
  HostArray<std::uint32_t> last_;
  HostArray<std::uint32_t> next_;
  std::vector<std::uint32_t> own_;
  std::size_t read_ = 0;
};

/// Removes the phrases that fail the frequency limits, so that their words count instead. That changes the counts of
/// the others, so it repeats. The longest go first, since their matches may pass to shorter ones.
void prune_phrases(const TokenRows& rows, FrequencyLimits limits, const Budget& budget, PhraseSet& phrases,
                   std::vector<std::uint32_t>& terms) {
  const text::Lexicon& lexicon = phrases.lexicon();
  const std::size_t parts = parts_for(rows, phrases, budget);
  std::vector matches(parts, Matches(budget, parts, lexicon.size()));
  std::vector<Usage> usage(lexicon.size());
  while (!terms.empty()) {
    for (Matches& own : matches) own.begin_pass();
    for_each_row_in_parts(rows.offsets, rows.tokens, parts,
                          [&](std::size_t part, std::size_t document, std::span<const Token> row) {
                            matches[part].count(static_cast<std::uint32_t>(document), row, phrases);
                          });
    for (const std::uint32_t term : terms) {
      usage[term] = {};
      for (const Matches& own : matches) {
        usage[term].count += own.usage[term].count;
        usage[term].documents += own.usage[term].documents;
      }
    }
    const auto joints_if_failing = [&](std::uint32_t term) {
      const bool fails = usage[term].count < min_phrase_count || limits.too_rare(usage[term].documents) ||
                         limits.too_common(usage[term].documents, rows.offsets.size() - 1);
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

void PhraseSet::add_edge(Edge edge) {
  if (child_of(edge.parent, edge.word) != none) return;
  if (8 * ++edge_count_ > edges_.size()) {
    for (const Edge old : std::exchange(edges_, std::vector<Edge>(2 * edges_.size()))) {
      if (old.child != none) edges_[slot_of(old.parent, old.word)] = old;
    }
  }
  edges_[slot_of(edge.parent, edge.word)] = edge;
}

std::uint32_t PhraseSet::add(std::string_view name) {
  std::string_view rest = name;
  std::uint32_t node = lexicon_.intern(io::take_until(rest, phrase_joint));
  while (!rest.empty()) {
    const std::string_view word = io::take_until(rest, phrase_joint);
    const std::uint32_t step = lexicon_.intern(word);
    const std::uint32_t child = lexicon_.intern({name.data(), word.data() + word.size()});
    nodes_.resize(lexicon_.size());
    nodes_[node].has_children = true;
    add_edge({node, step, child});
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
  prune_phrases(rows, limits, budget, phrases, terms);

  std::vector<std::string> names(terms.size());
  std::ranges::transform(terms, names.begin(), [&](std::uint32_t term) { return phrases.lexicon()[term]; });
  std::ranges::sort(names);
  return names;
}

}  // namespace equirun::corpus
