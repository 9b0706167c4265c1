// TermSearch: parses and matches a query, counts its terms, and joins them into phrases.
#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "lib/base/option_builder.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/text/stop_words.hpp"
#include "lib/workloads/terms/match.hpp"
#include "lib/workloads/terms/partition.hpp"

namespace equirun {

using namespace terms;

namespace {

/// Applies the options' lists and frequency limits to the index's words.
StopWords choose_stop_words(const IndexData& data, const SearchOptions& options, const Warn& warn) {
  const std::size_t posts = data.collection.posts();
  const bool limits = options.stop_words != "none";
  const double max_df = options.max_df.value_or(limits ? default_max_df(posts) : 1);
  StopWords stop_words{.least_posts = options.min_df.value_or(limits ? default_min_df(posts) : 1)};

  io::Warnings warnings;
  for (const std::string& word :
       text::load_stop_words(options.stop_words, options.extra_stop_words, warnings)) {
    if (const auto id = data.words.find(word)) stop_words.listed.push_back(*id);
  }
  warnings.report(warn);

  const bool particles = options.stop_words == "auto";
  for (std::uint32_t word = 0; word < data.collection.words(); ++word) {
    const std::uint64_t frequency = data.collection.word_posts[word];
    if (frequency < stop_words.least_posts) continue;
    if (static_cast<double>(frequency) / static_cast<double>(posts) > max_df ||
        (particles && text::straddles_particle(data.words[word])))
      stop_words.listed.push_back(word);
  }
  std::ranges::sort(stop_words.listed);
  stop_words.listed.erase(std::unique(stop_words.listed.begin(), stop_words.listed.end()),
                          stop_words.listed.end());
  return stop_words;
}

/// Without `to`, the period ends with the last post. Without `from`, it is the later half of the time until then.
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

struct RankedTerm {
  std::string text;
  TermNumbers numbers;
  std::vector<std::uint64_t> examples;
};

/// Counts a phrase in the matching posts, or gives nothing if it could not be listed.
using Measure = std::function<std::optional<RankedTerm>(const std::string& phrase)>;

constexpr std::size_t no_term = SIZE_MAX;

bool is_majority(std::uint64_t together, std::uint64_t uses) {
  return together >= 2 && 2 * together > uses;
}

/// Merges two runs of CJK bigrams, if the first ends with the character that starts the second.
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

/// Joins terms that stand next to each other in most uses of each, and at least twice; the phrase replaces them.
/// `pairs` is Counter::count_pairs of the first `paired` terms.
std::vector<RankedTerm> join_phrases(std::vector<RankedTerm> terms, std::size_t paired,
                                     std::span<const std::uint32_t> pairs, const Measure& measure) {
  // A link needs over half the uses of both terms, so a term has at most one on each side: links form chains or cycles.
  std::vector<std::size_t> follower(paired, no_term);
  std::vector<bool> has_leader(paired);
  for (std::size_t a = 0; a < paired; ++a) {
    for (std::size_t b = 0; b < paired; ++b) {
      if (a == b ||
          !is_majority(pairs[a * paired + b], std::max(terms[a].numbers.count, terms[b].numbers.count)))
        continue;
      follower[a] = b;
      has_leader[b] = true;
    }
  }

  std::vector<RankedTerm> joined;
  std::vector<bool> taken(paired);
  for (const bool cycles : {false, true}) {
    for (std::size_t head = 0; head < paired; ++head) {
      // Every pair in a chain can be common while the whole phrase is rare, so the chain is cut at that point.
      for (std::size_t next = cycles || !has_leader[head] ? head : no_term;
           next != no_term && !taken[next];) {
        RankedTerm phrase = terms[next];
        std::uint64_t most_uses = phrase.numbers.count;
        taken[next] = true;
        for (next = follower[next]; next != no_term && !taken[next]; next = follower[next]) {
          std::optional<RankedTerm> longer = measure(extend(phrase.text, terms[next].text));
          most_uses = std::max(most_uses, terms[next].numbers.count);
          if (!longer || !is_majority(longer->numbers.count, most_uses)) break;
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

/// Bigrams that overlap an end of a Chinese query tend to rank highest. This extends each by the query's phrase
/// if it mostly occurs with it: for 台灣, 灣人 becomes 台灣人.
void complete_fragments(std::span<RankedTerm> terms, std::span<const Phrase> query, const Measure& measure) {
  for (const Phrase& phrase : query) {
    std::string asked;
    for (const QueryWord& word : phrase) asked = extend(asked, word.text);
    if (io::count_characters(asked) < 2) continue;
    for (RankedTerm& term : terms) {
      for (const std::optional<std::string>& run : {overlap(asked, term.text), overlap(term.text, asked)}) {
        std::optional<RankedTerm> whole = run ? measure(*run) : std::nullopt;
        if (!whole || !is_majority(whole->numbers.count, term.numbers.count)) continue;
        term = std::move(*whole);
        break;
      }
    }
  }
}

}  // namespace

struct TermSearch::State {
  TermIndex index;
  std::unique_ptr<Counter> counter;
  HostContext context;
  bool is_reference = false;

  [[nodiscard]] const IndexData& data() const { return index.data(); }

  [[nodiscard]] PostSet find(const Query& query, PostSet within) const {
    return is_reference ? reference_match(data(), query, within)
                        : match(data(), query, std::move(within), context.threads);
  }

  /// `baseline` is the posts that the ranking compares with.
  [[nodiscard]] std::optional<RankedTerm> measure(const std::string& text, const CountRequest& request,
                                                  const PostSet& baseline) const {
    if (data().words.find(text)) return std::nullopt;  // A dictionary name is listed as a word already.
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

    ExampleFinder finder(data(), request.matches, request.ranking.matches);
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

TermSearch::TermSearch(const Context& context, const TermIndex& index, const SearchOptions& options) {
  const StopScope stoppable(context);
  validate_ranges(options);
  const auto stop_words =
      choose_stop_words(index.data(), options, options.warn ? options.warn : context.warn);
  const bool reference = context.device() == nullptr && context.team() == nullptr;
  auto counter = make_counter(context, index.data().collection, stop_words, {options.resident});
  state_ = std::make_unique<State>(
      State{index, std::move(counter), static_cast<const HostContext&>(context), reference});
  if (reference) state_->context.threads = 1;
}

TermSearch::TermSearch(TermSearch&&) noexcept = default;
TermSearch& TermSearch::operator=(TermSearch&&) noexcept = default;
TermSearch::~TermSearch() = default;

bool TermSearch::resident() const {
  return state_->counter->resident();
}

HotTerms TermSearch::hot(const std::string& query, const HotOptions& options) {
  const StopScope stoppable(state_->context);
  check_stop();
  options.validate();
  const IndexData& data = state_->data();
  const std::size_t posts = data.collection.posts();
  HotTerms result{.query = query, .rank = options.rank, .method = options.method};
  const Query parsed = parse_query(query, result.warnings);
  const auto keep = [&](const PostFilter& filter, PostSet set) {
    return apply_filter(data, filter, std::move(set), state_->context.threads, result.warnings);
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

  // Joining phrases shortens the list, so more terms are fetched than will be shown.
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

std::vector<HotTerms> TermSearch::clusters(std::vector<std::string> queries, const HotOptions& options) {
  const HostContext& context = state_->context;
  if (queries.empty()) queries.emplace_back();
  std::vector<HotTerms> found;
  std::set<std::string> warned;
  for (const std::string& query : queries) {
    for (const std::string& line : found.emplace_back(hot(query, options)).warnings) {
      if (context.warn && warned.insert(line).second) context.warn(line);
    }
    report_progress(context, {"query", found.size(), queries.size()});
  }
  return found;
}

}  // namespace equirun
