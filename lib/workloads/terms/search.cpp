// Takes a query from its text to its cluster.
#include <algorithm>

#include "lib/base/require.hpp"
#include "lib/workloads/terms/filter.hpp"
#include "lib/workloads/terms/match.hpp"
#include "lib/workloads/terms/partition.hpp"
#include "lib/workloads/terms/phrases.hpp"
#include "lib/workloads/terms/reference.hpp"
#include "lib/workloads/terms/word_filter.hpp"

namespace equirun {

using namespace terms;

namespace {

/// An open end is the index's own. An open start leaves half of the time before the end for the previous period.
RisingPeriods rising_periods(const TermIndex& index, const PostFilter& filter) {
  const IndexSummary& summary = index.summary();
  require_times(index.data(), OPTION("rank=rising"));
  require(summary.first_time.has_value(), OPTION("rank=rising") " needs times, and no post has one");
  const auto bounded = [](std::int64_t time) { return std::clamp(time, INT64_MIN / 8, INT64_MAX / 8); };
  const std::int64_t to =
      bounded(filter.to.value_or(std::max(*summary.last_time, bounded(filter.from.value_or(INT64_MIN))) + 1));
  const std::int64_t from =
      bounded(filter.from.value_or(to - std::max<std::int64_t>((to - *summary.first_time + 1) / 2, 1)));
  return {from - (to - from), from, to};
}

bool repeats_query(const std::string& term, const std::vector<Phrase>& wanted) {
  return std::ranges::all_of(phrase_of(term), [&](const QueryWord& word) {
    return std::ranges::any_of(wanted, [&](const Phrase& phrase) {
      return std::ranges::find(phrase, word.text, &QueryWord::text) != phrase.end();
    });
  });
}

}  // namespace

struct TermSearch::State {
  TermIndex index;
  std::unique_ptr<Counter> counter;
  unsigned threads = 1;
  bool is_reference = false;

  [[nodiscard]] const IndexData& data() const { return index.data(); }

  [[nodiscard]] PostSet find(const Query& query, PostSet within) const {
    return is_reference ? reference_match(data(), query, within)
                        : match(data(), query, std::move(within), threads);
  }

  /// `baseline` is the posts that the ranking compares with.
  [[nodiscard]] std::optional<RankedTerm> measure(const std::string& text, const CountRequest& request,
                                                  const PostSet& baseline) const {
    if (data().words.find(text)) return std::nullopt;  // It is a name, and listed as that.
    const Query query = Query::of(phrase_of(text));
    const Pattern pattern(data(), query.phrase);
    RankedTerm term{text, {.baseline_documents = find(query, baseline).count()}};
    find(query, request.matches).for_each([&](std::size_t post) {
      if (term.numbers.documents++ < request.examples) term.examples.push_back(post);
      term.numbers.count += pattern.occurrences(data().collection.post(post));
    });
    return request.ranking.admits(term.numbers) ? std::optional(term) : std::nullopt;
  }

  std::vector<RankedTerm> with_phrases(std::vector<RankedTerm> found, const Counted& counted,
                                       const CountRequest& request, std::span<const Phrase> wanted) {
    const std::vector<std::uint32_t> words = counted.ids(Counter::max_paired_words);
    const PostSet baseline =
        request.previous != nullptr ? *request.previous : PostSet::all(data().collection.posts());
    const Measure in_matches = [&](const std::string& text) { return measure(text, request, baseline); };
    found = join_phrases(std::move(found), words.size(), counter->count_pairs(request.matches, words),
                         in_matches);
    complete_fragments(std::span(found).first(std::min(found.size(), Counter::max_paired_words)), wanted,
                       in_matches);
    request.ranking.sort(found, &RankedTerm::text);
    // Two fragments can complete to one phrase.
    found.erase(std::unique(found.begin(), found.end(),
                            [](const RankedTerm& a, const RankedTerm& b) { return a.text == b.text; }),
                found.end());
    return found;
  }

  void add_terms(HotTerms& result, const Query& query, const CountRequest& request,
                 const HotOptions& options) {
    Counted counted = counter->hottest(request);
    result.method = counted.method;
    result.pieces = counted.pieces;
    std::vector<RankedTerm> found;
    found.reserve(counted.words.size());
    for (CountedWord& word : counted.words)
      found.push_back({std::string(data().words[word.word]), word.numbers, std::move(word.examples)});
    const std::vector<Phrase> wanted = query.wanted_phrases();
    if (options.phrases && !found.empty()) found = with_phrases(std::move(found), counted, request, wanted);
    found.resize(std::min<std::size_t>(found.size(), options.top));

    Examples finder(data(), request.matches, request.ranking.matches);
    for (auto& [text, numbers, examples] : found) {
      if (examples.empty() && options.examples != 0)
        examples = finder.first_with(*data().words.find(text),
                                     std::min<std::size_t>(options.examples, numbers.documents));
      result.terms.push_back({text, numbers.documents, numbers.count,
                              request.ranking.share(numbers.documents), numbers.baseline_documents,
                              request.ranking.score(numbers), repeats_query(text, wanted),
                              std::move(examples)});
    }
  }
};

void HotOptions::validate() const {
  require(top >= 1, OPTION("top") " must be at least 1");
  require(min_share >= 0 && min_share <= 1,
          OPTION("min_share") " {} must be a share of the matching posts, from 0 to 1", min_share);
}

TermSearch::TermSearch(const Context& context, const TermIndex& index, const SearchOptions& options) {
  const auto& posts = index.data().collection;
  const auto stop_words = choose_stop_words(index.data(), options);
  const bool reference = context.device() == nullptr && context.team() == nullptr;
  auto counter = reference ? reference_counter(posts, stop_words)
                 : context.device() != nullptr
                     ? device_counter(*context.device(), posts, stop_words, {options.resident})
                     : split_counter(*context.team(), posts, stop_words, {options.resident});
  state_ =
      std::make_unique<State>(State{index, std::move(counter), reference ? 1 : context.threads, reference});
}

TermSearch::TermSearch(TermSearch&&) noexcept = default;
TermSearch& TermSearch::operator=(TermSearch&&) noexcept = default;
TermSearch::~TermSearch() = default;

bool TermSearch::resident() const {
  return state_->counter->resident();
}

HotTerms TermSearch::hot(const std::string& query, const HotOptions& options) {
  options.validate();
  const IndexData& data = state_->data();
  const std::size_t posts = data.collection.posts();
  HotTerms result{.query = query, .method = options.method};
  const Query parsed = parse_query(query, result.warnings);
  const auto keep = [&](const PostFilter& filter, PostSet set) {
    return apply_filter(data, filter, std::move(set), state_->threads, result.warnings);
  };

  PostSet matches = state_->find(parsed, PostSet::all(posts));
  PostSet previous;
  if (options.rank == TermRank::rising) {
    RisingPeriods& periods = result.periods.emplace(rising_periods(state_->index, options.filter));
    matches = keep({.where = options.filter.where}, std::move(matches));
    previous = matches;
    matches = keep({periods.from, periods.to}, std::move(matches));
    previous = keep({periods.previous_from, periods.from}, std::move(previous));
    periods.previous_matches = previous.count();
  } else {
    matches = keep(options.filter, std::move(matches));
  }
  result.matches = matches.count();
  if (result.matches == 0 || data.collection.words() == 0) return result;

  if (const auto& periods = result.periods) {
    if (periods->previous_matches == 0) {
      result.warnings.emplace_back("no post of the previous period matches, so no term can rise against it");
    } else if (periods->from - *state_->index.summary().first_time < (periods->to - periods->from) / 2) {
      result.warnings.emplace_back("most of the previous period lies before the first post");
    }
  }
  if (options.rank == TermRank::significance && result.matches == posts)
    result.warnings.emplace_back(
        "every post matches, so no term is more common in the matches than in all posts");

  // Joining takes terms out of the list, and lower ones move up.
  const std::size_t wanted =
      options.phrases ? std::max<std::size_t>(4 * std::size_t{options.top}, 120) : options.top;
  const Ranking ranking(options.rank, result.matches,
                        result.periods ? result.periods->previous_matches : posts, options.min_share);
  state_->add_terms(result, parsed,
                    {matches, ranking, wanted, options.method, options.examples,
                     result.periods ? &previous : nullptr, options.phrases},
                    options);
  return result;
}

}  // namespace equirun
