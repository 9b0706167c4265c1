#include <numeric>
#include <set>

#include "lib/workloads/topics/model.hpp"
#include "runtime/core/backend.hpp"
#include "tests/lib/workloads/topics/fits.hpp"
#include "tests/support/files.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

/// Its last document has a set of 304 slots, which is more than either shape holds at once.
const Corpus& mixed_corpus() {
  static const Corpus corpus = awkward_corpus(60, 1300, 70);
  return corpus;
}

using topics::Table;

std::vector<double> table_of(topics::Trainer& trainer, Table table) {
  std::vector<double> values(trainer.rows(table) * trainer.columns(table));
  trainer.read(table, 0, std::span(values));
  return values;
}

/// Takes a sweep on both from the engine's state, and returns how many documents chose otherwise. Rounding decides near
/// ties, and whole runs would drift apart after that.
std::size_t compare_sweep(topics::Trainer& engine, topics::Trainer& reference, const topics::Priors& priors,
                          const topics::Step& step) {
  for (const Table table : {Table::documents, Table::active_topics, Table::previous_documents, Table::words,
                            Table::previous_words, Table::inverse_totals}) {
    if (table == Table::previous_words && step.number == 0) continue;  // It has no values yet.
    const std::vector<double> values = table_of(engine, table);
    reference.write(table, 0, std::span(values));
  }
  reference.prepare(priors);
  if (step.number > 0) {
    CHECK(engine.log_likelihood(topics::Part::held_out) ==
          doctest::Approx(reference.log_likelihood(topics::Part::held_out))
              .epsilon(engine.problem.corrected() ? tolerance : 0.01));
  }
  if (step.priors != nullptr) {
    for (const Table table : {Table::documents, Table::words})
      CHECK(workloads::worst_error(engine.prior_draws(table), reference.prior_draws(table)) < tolerance);
  }
  engine.sweep(1, step);
  reference.sweep(1, step);

  const std::array sets{table_of(engine, Table::active_topics), table_of(reference, Table::active_topics)};
  const std::array counts{table_of(engine, Table::documents), table_of(reference, Table::documents)};
  // A vote keeps 13 bits of its word's weight, so the last of those may differ.
  const double allowed = step.selects() ? 5 * tolerance : tolerance;
  std::size_t others = 0;
  for (std::size_t document = 0; document < engine.problem.documents(); ++document) {
    const auto [first, end] = engine.rows_of(Table::documents, {document, document + 1});
    const auto own = [&, from = first, to = end](const std::vector<double>& all) {
      return std::span(all).subspan(16 * from, 16 * (to - from));
    };
    // Each pair's shares are rounded to 2^-29 of the document's tokens, or finer.
    const double rounding = 0x1p-30 * engine.problem.pairs(topics::Part::training, document) *
                            static_cast<double>(engine.problem.tokens(topics::Part::training, document));
    const bool same = std::ranges::equal(own(sets[0]), own(sets[1])) &&
                      workloads::worst_error(own(counts[0]), own(counts[1])) < allowed + rounding;
    REQUIRE((same || step.selects()));
    others += same ? 0 : 1;
  }
  if (others == 0)
    CHECK(workloads::worst_error(table_of(engine, Table::words), table_of(reference, Table::words)) <
          allowed);
  return others;
}

/// With a `model`, it is an update.
void check_sweeps(const Corpus& corpus, TopicOptions options, const TopicModel* model = nullptr,
                  std::uint32_t sweeps = 5) {
  options.holdout = 0.1;
  const topics::Problem problem(corpus, options, model != nullptr ? topics::Goal::update : topics::Goal::fit,
                                model);
  CAPTURE(problem.topics());
  CAPTURE(method_name(options.method));
  REQUIRE(problem.active());
  std::set<std::vector<double>> results;
  on_every_device([&](Device& device) {
    const auto engine = topics::make_engine(device, problem);
    const auto reference = topics::make_reference(problem);
    topics::start(*engine);
    topics::Priors priors = problem.first_priors();
    std::size_t others = 0;
    for (std::uint32_t sweep = 0; sweep < sweeps; ++sweep) {
      CAPTURE(sweep);
      topics::Priors next = priors;
      const bool learns = sweep == 2 && options.learn_alpha;
      if (learns) topics::learn_priors(*engine, 10, next);
      others +=
          compare_sweep(*engine, *reference, priors,
                        {sweep, sweep < 2 ? 0 : 0.9F, learns ? &next : nullptr, sweep % 4 == 3 ? 0.6F : 1});
      priors = next;
    }
    CHECK(others <= 2 + corpus.documents() / 20);
    results.insert(table_of(*engine, Table::words));
  });
  CHECK(results.size() == 1);
}

}  // namespace

TEST_CASE("each sweep with active sets matches the reference, with the same bits everywhere") {
  std::vector<TopicOptions> cases{{.topics = 400}, {.method = plsa, .topics = 400}};
  if (full_run()) cases.insert(cases.end(), {{.topics = 16, .active_sets = true}, {.topics = 1030}});
  for (const TopicOptions& options : cases) check_sweeps(mixed_corpus(), options);
  check_sweeps(synthetic_corpus({.documents = 12, .words = 60, .most_tokens = 40}),
               {.topics = TopicOptions::max_topics});
}

TEST_CASE("active sets take learnt priors, seed words and updates as the reference does") {
  const TopicOptions options{
      .topics = 400, .learn_alpha = true, .learn_beta = true, .seed_words = {{"5", "6"}}, .iterations = 11};
  const Corpus corpus = synthetic_corpus({.documents = 50, .words = 200, .most_tokens = 60, .topics = 3});
  check_sweeps(corpus, options);
  const TopicModel model = fit_topics(TopicEngine::reference(), corpus, options).model;
  CHECK(std::ranges::min(model.alpha) < std::ranges::max(model.alpha));
  check_sweeps(synthetic_corpus({.documents = 9, .words = 230, .most_tokens = 60, .seed = 1}), {}, &model);
}

TEST_CASE("where a whole run magnifies rounding, each sweep still matches the reference") {
  check_sweeps(synthetic_corpus({.documents = 131, .words = 701, .most_tokens = 110, .topics = 3}),
               {.topics = 16, .beta = 0.01, .learn_alpha = true, .learn_beta = true, .active_sets = true},
               nullptr, 12);
}

TEST_CASE("no way of dividing the work changes the bits of active sets") {
  const TopicOptions options{.topics = 400, .holdout = 0.1, .iterations = 4};
  const Corpus corpus = synthetic_corpus({.documents = 1500, .words = 400, .most_tokens = 30, .topics = 3});
  std::set<std::string> digests;
  on_every_device([&](Device& device) {
    digests.insert(fit_topics(device, corpus, options).model.training.digest);
    digests.insert(fit_with(device, corpus, options, {.shards = 3}).model.training.digest);

    DeviceOptions limited = device.options();
    limited.memory_limit = 1024;
    Device tiny(device.info(), limited);
    const std::string refusal = message_of<InputError>([&] { fit_topics(tiny, corpus, options); });
    limited.memory_limit = 1024 * std::stoull(refusal.substr(refusal.rfind(' ')));
    Device least(device.info(), limited);
    const TopicFit streamed = fit_topics(least, corpus, options);
    CHECK(streamed.run.resident_shards < streamed.run.shards);
    digests.insert(streamed.model.training.digest);

    // Word tables in several buffers, and a GPU's sums without local memory.
    DeviceInfo info = device.info();
    info.max_buffer_bytes = 600'000;
    info.local_memory_bytes = 4096;
    Device narrow(info, backend::open(info, device.options()), device.options());
    digests.insert(fit_topics(narrow, corpus, options).model.training.digest);
  });
  CHECK(digests.size() == 1);
}

TEST_CASE("active sets keep every token, with huge counts and extreme priors") {
  Corpus corpus = mixed_corpus();
  for (std::size_t index = 0; index < corpus.pairs.size(); index += 40)
    corpus.pairs[index].count = UINT32_MAX;
  for (const double prior : {TopicOptions::min_prior, TopicOptions::max_prior}) {
    std::set<std::string> digests;
    on_every_device([&](Device& device) {
      const TopicFit fit =
          fit_topics(device, corpus, {.topics = 400, .alpha = prior, .beta = prior, .iterations = 14});
      CHECK((all_positive(fit.doc_topic) && all_positive(fit.model.word_topic)));
      const std::vector<double> totals = topics::column_totals(fit.doc_topic);
      CHECK(std::accumulate(totals.begin(), totals.end(), 0.0) ==
            doctest::Approx(static_cast<double>(corpus.tokens()) + 61 * 400 * prior));
      digests.insert(fit.model.training.digest);
    });
    CHECK(digests.size() == 1);
  }
}

TEST_CASE("active sets fit as well as all the topics do, in a fraction of the memory") {
  const Corpus corpus = synthetic_corpus(
      {.documents = 1600, .words = 2000, .least_tokens = 60, .most_tokens = 120, .topics = 400});
  Device device("cpu", {.cache_directory = ""});
  TopicOptions options{.topics = 400, .alpha = 0.04, .holdout = 0.1, .iterations = 20};
  const TopicFit active = fit_topics(device, corpus, options);
  options.active_sets = false;
  const TopicFit whole = fit_topics(device, corpus, options);
  CHECK(*active.model.training.perplexity < 1.02 * *whole.model.training.perplexity);
  CHECK(active.run.active_slots == 1600 * 64);
  CHECK(whole.doc_topic.active_sets() == nullptr);

  // A row reads alike alone, in the expanded table and as shares.
  std::vector<float> room;
  const std::span<const float> row = active.doc_topic.row(7, room);
  CHECK(std::ranges::equal(row, active.doc_topic.row(7)));
  CHECK(normalize_rows(active.doc_topic) == normalize_rows(Matrix(active.doc_topic)));
  const auto lengths = corpus.document(7);
  const double tokens = std::transform_reduce(lengths.begin(), lengths.end(), 0.0, std::plus(),
                                              [](Pair pair) { return pair.count; });
  CHECK(std::accumulate(row.begin(), row.end(), 0.0) == doctest::Approx(0.9 * tokens + 16).epsilon(0.02));
}

TEST_CASE("inference by active sets matches the reference, and a document's result is its own") {
  const TopicModel model =
      fit_topics(TopicEngine::reference(), mixed_corpus(), {.topics = 400, .iterations = 4}).model;
  const TopicOptions options{.iterations = 4};
  const TopicInference expected = infer_topics(TopicEngine::reference(), model, mixed_corpus(), options);
  const std::span<const Pair> pairs = mixed_corpus().document(3);
  const Corpus one{
      {0, pairs.size()}, std::vector(pairs.begin(), pairs.end()), mixed_corpus().vocabulary_size};
  std::set<std::string> digests;
  on_every_device([&](Device& device) {
    const TopicInference all = infer_topics(device, model, mixed_corpus(), options);
    std::size_t others = 0;
    for (std::size_t row = 0; row < all.doc_topic.rows(); ++row)
      others +=
          workloads::worst_error(all.doc_topic.row(row), expected.doc_topic.row(row)) < 5 * tolerance ? 0 : 1;
    CHECK(others <= 3);
    CHECK(std::accumulate(all.shares.begin(), all.shares.end(), 0.0) == doctest::Approx(1));
    CHECK(
        std::ranges::equal(infer_topics(device, model, one, options).doc_topic.row(0), all.doc_topic.row(3)));
    digests.insert(all.digest);
  });
  CHECK(digests.size() == 1);
}

TEST_CASE("a few documents, empty ones among them, get the bits that they have among many") {
  Corpus many = synthetic_corpus({.documents = 200, .words = 300, .most_tokens = 30, .topics = 3});
  many.offsets.insert(many.offsets.begin(), 0);
  const Corpus few{{many.offsets.begin(), many.offsets.begin() + 6},
                   std::vector(many.pairs.begin(), many.pairs.begin() + many.offsets[5]),
                   many.vocabulary_size};
  const TopicModel model = fit_topics(TopicEngine::reference(), many, {.topics = 400, .iterations = 4}).model;
  on_every_device([&](Device& device) {
    const TopicOptions options{.iterations = 38};  // More than one launch takes.
    const TopicInference among = infer_topics(device, model, many, options);
    const TopicInference alone = infer_topics(device, model, few, options);
    for (std::size_t row = 0; row < few.documents(); ++row)
      CHECK(std::ranges::equal(alone.doc_topic.row(row), among.doc_topic.row(row)));
  });
}

TEST_CASE("the methods without active sets say so") {
  const auto refused = [](const std::string& why, const TopicOptions& options) {
    CHECK_FAILS(InputError, why, fit_topics(TopicEngine::reference(), small_corpus(), options));
  };
  refused("more than 4096 need active sets", {.method = cvb0, .topics = 5000});
  refused("more than 4096 need active sets", {.topics = 5000, .active_sets = false});
  refused("at least 16 topics", {.topics = 15, .active_sets = true});
  refused("single precision", {.method = plsa, .topics = 20, .double_precision = true, .active_sets = true});
  refused("16384", {.topics = 16385});
}
