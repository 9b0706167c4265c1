#include "lib/base/digest.hpp"
#include "lib/compute/primitives/tuning.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/terms/device/programs.hpp"
#include "lib/workloads/terms/partition.hpp"
#include "lib/workloads/terms/report.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/workload.hpp"

namespace equirun::workloads {

namespace {

struct SearchRecipe {
  std::vector<terms::CounterOptions> counters;
  std::vector<TermRank> ranks;
  std::vector<unsigned>
      sixteenths;  ///< For each search, the share of the posts that match. The last two posts always do.
  std::size_t wanted = 30;
};

/// Runs each search by both methods. Counts are integers, so the reference gives the same digest.
Outcome search_outcome(const Context& context, const Corpus& corpus, const SearchRecipe& recipe) {
  const terms::SyntheticPosts posts(corpus);
  const terms::Collection collection = posts.collection();
  const terms::StopWords stop_words{{3, 5, 600}, 2};
  const terms::PostSet previous = posts.sample(3, 2);
  Digest digest;
  const auto search = [&](terms::Counter& counter, const terms::PostSet& matches, TermRank rank) {
    const bool rising = rank == TermRank::rising;
    const terms::Ranking ranking(rank, matches.count(), rising ? previous.count() : collection.posts(), 0);
    terms::CountRequest request{matches,           ranking, recipe.wanted,
                                TermMethod::count, 3,       rising ? &previous : nullptr};
    const terms::Counted counted = counter.hottest(request);
    request.method = TermMethod::sort;
    const terms::Counted sorted = counter.hottest(request);
    for (const terms::Counted* each : {&counted, &sorted}) {
      digest.add_values(each->ids());
      for (const terms::CountedWord& word : each->words) digest.add_values(std::array{word.numbers});
    }
    if (!sorted.words.empty()) digest.add_values(counter.count_pairs(matches, sorted.ids()));
    // Only the sort on one device finds examples. A team leaves them to the index, for which the reference stands in.
    const terms::Counted exemplified =
        context.device() != nullptr ? sorted
                                    : terms::reference_counter(collection, stop_words)->hottest(request);
    for (const terms::CountedWord& word : exemplified.words) digest.add_values(word.examples);
  };
  for (const terms::CounterOptions& options : recipe.counters) {
    const auto counter = terms::make_counter(context, collection, stop_words, options);
    for (const unsigned sixteenths : recipe.sixteenths) {
      terms::PostSet matches = posts.sample(sixteenths, 0);
      for (const std::size_t from_end : {1U, 2U}) matches.insert(collection.posts() - from_end);
      for (const TermRank rank : recipe.ranks) search(*counter, matches, rank);
    }
  }
  return {digest.text()};
}

std::vector<Case> term_cases() {
  const auto on = [](Corpus (*corpus)(), const SearchRecipe& recipe) {
    return [=](const Context& context) { return search_outcome(context, corpus(), recipe); };
  };
  using enum TermRank;
  return {{Purpose::check, "terms",
           on([] { return awkward_corpus(8000, 1500, 5); },
              {{{.max_piece = 1 << 15}}, {documents, significance}, {9}})},
          {Purpose::faults, "terms",
           on([] { return awkward_corpus(3000, 1300, 7); },
              {{{.resident = true}, {.resident = false}}, {documents}, {15}})},
          {Purpose::team, "terms in pieces",
           on([] { return synthetic_corpus({.documents = 3001, .words = 2003, .most_tokens = 40}); },
              {{{.resident = true}, {.resident = false}, {.max_piece = 9000}}, {count, rising}, {9, 0}, 50})},
          {Purpose::simulator, "terms",
           on([] { return synthetic_corpus({.documents = 200, .words = 700, .most_tokens = 12}); },
              {{{.max_piece = 1000}}, {documents}, {12}, 5})}};
}

struct TermData {
  TermData(Size size, TermMethod by)
      : method(by),
        posts(synthetic_corpus({.documents = by_size<std::size_t>(size, {31'250, 250'000, 2'000'000}),
                                .words = by_size<std::uint32_t>(size, {30'000, 100'000, 300'000}),
                                .least_tokens = 4,
                                .most_tokens = 28})) {}

  [[nodiscard]] std::vector<terms::CountedWord> hottest(terms::Counter& counter) const {
    const terms::Ranking ranking(TermRank::documents, matches.count(), collection.posts(), 0);
    return counter.hottest({.matches = matches, .ranking = ranking, .method = method}).words;
  }

  TermMethod method;
  terms::SyntheticPosts posts;
  terms::Collection collection = posts.collection();
  terms::PostSet matches = posts.sample(8, 0);
};

/// A run finds the 30 hottest terms of half the posts, which are on the device.
class TermRunner : public Runner {
 public:
  TermRunner(Device& device, const TermData& data)
      : data_(data), counter_(terms::device_counter(device, data.collection, {})) {}

  void reset() override { found_.clear(); }
  void run() override { found_ = data_.hottest(*counter_); }

  std::string digest() override {
    Digest digest;
    for (const terms::CountedWord& each : found_)
      digest.add_values(std::array<std::uint64_t, 3>{each.word, each.numbers.documents, each.numbers.count});
    return digest.text();
  }

  double error() override {
    return found_ == data_.hottest(*terms::reference_counter(data_.collection, {})) ? 0 : 1;
  }

 private:
  const TermData& data_;
  std::unique_ptr<terms::Counter> counter_;
  std::vector<terms::CountedWord> found_;
};

template <TermMethod method>
Input terms_input(Size size) {
  const auto data = std::make_shared<TermData>(size, method);
  return input_for<TermRunner>(data->collection.tokens.size(), data);
}

}  // namespace

Workload terms_workload() {
  using namespace primitives::tunable;
  const auto programs = [](const KernelTarget& target, const DeviceInfo& info) {
    const primitives::Tuning tuning = primitives::choose_tuning(target, info);
    return std::vector<ProgramVariant>{{terms::count_file(tuning).source(tuning.target)},
                                       {terms::pipeline_file(tuning).source(tuning.target)},
                                       {terms::rank_file(tuning, true, true).source(tuning.target)}};
  };
  return {.name = "terms",
          .commands = {"terms"},
          .cases = term_cases(),
          .timed_cases = {{"terms-count",
                           "terms",
                           "terms",
                           terms_input<TermMethod::count>,
                           {&histogram_group_size, &histogram_groups_per_unit}},
                          {"terms-sort",
                           "terms",
                           "terms",
                           terms_input<TermMethod::sort>,
                           {&sort_bucket_kib, &sort_group_size, &sort_bytes_per_item, &chunks_per_core,
                            &groups_per_unit, &group_size}}},
          .programs = programs,
          .formats = {{store::term_index_name, terms::describe_file}}};
}

}  // namespace equirun::workloads
