#include "lib/base/digest.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/training.hpp"
#include "lib/workloads/topics/tuning.hpp"
#include "lib/workloads/workload.hpp"

namespace equirun::workloads {

namespace {

using topics::Table;
using enum TopicMethod;

struct FitRecipe {
  TopicOptions options;
  std::size_t shards = 0;  ///< For these three, 0 means the automatic choice.
  std::size_t blocks = 0;
  std::size_t max_group_size = 0;
  bool infers = false;
};

Outcome fit_outcome(const Context& context, const Corpus& corpus, FitRecipe recipe) {
  TopicOptions& options = recipe.options;
  // cvb divides by the square of beta, which magnifies rounding.
  options.beta = options.beta.value_or(options.method == lda_cvb ? 0.1 : 0.01);
  const topics::Problem problem(corpus, options, topics::Goal::fit, nullptr, context);
  topics::EngineOverrides overrides{{}, recipe.shards, recipe.blocks};
  std::unique_ptr<topics::Trainer> trainer;
  if (Device* const device = context.device()) {
    if (recipe.max_group_size != 0)
      overrides.tuning =
          topics::choose_tuning(kernel_target(*device), recipe.max_group_size, topics::Geometry(options));
    trainer = topics::make_engine(*device, problem, overrides);
  } else if (context.team() != nullptr) {
    trainer = topics::make_split_engine(*context.team(), problem, overrides);
  } else {
    trainer = topics::make_reference(problem,
                                     topics::Division(problem, recipe.shards, recipe.blocks).document_ends());
  }
  const TopicFit fit = topics::train(*std::exchange(trainer, nullptr));
  const TopicTraining& training = fit.model.training;
  Outcome outcome{training.digest, {training.training_perplexity, training.perplexity.value_or(0)}};
  std::vector<double>& weights = problem.active() ? outcome.after_ties : outcome.values;
  for (const std::span<const float> table : {fit.model.word_topic.values(), fit.doc_topic.values()})
    weights.insert(weights.end(), table.begin(), table.end());
  if (recipe.infers) outcome.digest += infer_topics(context, fit.model, corpus, {.iterations = 2}).digest;
  return outcome;
}

std::vector<Case> topic_cases() {
  std::vector<Case> cases;
  std::function<Corpus()> corpus = [] { return awkward_corpus(8000, 1500, 5); };
  const auto add = [&](Purpose purpose, const char* name, const FitRecipe& recipe,
                       std::optional<Shape> shape = {}) {
    cases.push_back({purpose, name,
                     [=](const Context& context) { return fit_outcome(context, corpus(), recipe); }, shape});
  };
  const auto sweeps = [](std::uint32_t iterations, TopicOptions options) {
    options.iterations = iterations;
    options.holdout = 0.1;
    return options;
  };
  add(Purpose::check, "lda stream", {sweeps(3, {.topics = 100})});
  add(Purpose::check, "lda cvb", {sweeps(3, {.method = lda_cvb, .topics = 20})});
  add(Purpose::check, "plsa sparse", {sweeps(3, {.method = plsa_sparse, .topics = 20})});
  add(Purpose::check, "plsa dense", {sweeps(3, {.method = plsa_dense, .topics = 20})});

  // Among thousands of sets, rounding decides a near tie in some, and those then differ from the reference's.
  corpus = [] { return synthetic_corpus({.documents = 131, .words = 151, .most_tokens = 90, .topics = 8}); };
  add(Purpose::check, "lda active", {sweeps(4, {.topics = 100, .active_sets = true})});
  add(Purpose::faults, "active sets streamed",
      {sweeps(2, {.topics = 100, .active_sets = true, .resident_shards = 4})});

  // These have the same numbers of topics, so that the programs come from the cache.
  corpus = [] { return awkward_corpus(3000, 1300, 7); };
  add(Purpose::faults, "lda", {sweeps(2, {.topics = 100})});
  add(Purpose::faults, "lda streamed", {sweeps(2, {.topics = 100, .resident_shards = 4})});
  add(Purpose::faults, "cvb", {sweeps(2, {.method = lda_cvb, .topics = 20})});
  add(Purpose::faults, "dense plsa", {sweeps(2, {.method = plsa_dense, .topics = 20})});
  add(Purpose::rare_faults, "cvb0 streamed",
      {sweeps(2, {.method = lda_cvb0, .topics = 20, .resident_shards = 3})});
  add(Purpose::rare_faults, "plsa",
      {.options = sweeps(2, {.method = plsa_sparse, .topics = 20}), .infers = true});

  corpus = [] { return synthetic_corpus({.documents = 131, .words = 701, .most_tokens = 110, .topics = 3}); };
  add(Purpose::team, "plsa in doubles",
      {sweeps(3, {.method = plsa_sparse, .topics = 7, .double_precision = true})});
  add(Purpose::team, "lda, a shard at a time", {sweeps(3, {.topics = 7, .anneal = 2, .resident_shards = 1})});
  // A longer run would meet a near tie, unless each set holds every topic. While topics part, momentum and a small beta
  // magnify rounding several times a sweep; topic_active compares such a run sweep by sweep.
  add(Purpose::team, "active sets that learn their priors",
      {.options = sweeps(11, {.topics = 16,
                              .beta = 0.1,
                              .learn_alpha = true,
                              .learn_beta = true,
                              .momentum = 0,
                              .anneal = 6,
                              .active_sets = true}),
       .infers = true});
  add(Purpose::team, "cvb that learns beta",
      {sweeps(12, {.method = lda_cvb, .topics = 20, .learn_beta = true, .resident_shards = 3}), 0, 4});
  add(Purpose::team, "cvb0 with too few shards", {sweeps(3, {.method = lda_cvb0, .topics = 20}), 7, 5});

  corpus = [] { return synthetic_corpus({.documents = 14, .words = 25, .most_tokens = 12}); };
  const Purpose simulator = Purpose::simulator;
  add(simulator, "lda", {{.topics = 7, .beta = 0.1, .holdout = 0.2, .iterations = 2}, 2, 1, 32});
  add(simulator, "lda in wide rows", {{.topics = 330, .iterations = 1, .active_sets = false}, 2, 1, 64},
      Shape::gpu);
  add(simulator, "active sets",
      {{.topics = 40, .holdout = 0.2, .iterations = 4, .active_sets = true}, 2, 1, 16});
  add(simulator, "cvb", {{.method = lda_cvb, .topics = 50, .iterations = 1}, 2, 2, 32});
  add(simulator, "plsa streamed",
      {{.method = plsa_sparse, .topics = 100, .iterations = 2, .resident_shards = 1}, 2, 1, 32}, Shape::gpu);
  add(simulator, "dense plsa", {{.method = plsa_dense, .topics = 7, .iterations = 1}, 2, 1, 8}, Shape::gpu);
  corpus = [] { return awkward_corpus(0, 1200, 0); };
  add(simulator, "one long document", {{.method = plsa_sparse, .topics = 3, .iterations = 1}, 2, 1, 8},
      Shape::gpu);
  return cases;
}

struct TopicData {
  Corpus corpus;
  TopicOptions options;
  topics::Problem problem{corpus, options};
};

/// A run is a few sweeps over a corpus that is on the device, and then its likelihood.
class TopicRunner : public Runner {
 public:
  TopicRunner(Device& device, const TopicData& data)
      : problem_(data.problem), engine_(topics::make_engine(device, problem_)) {}

  void reset() override { topics::start(*engine_); }
  void rewind() override {}
  void run() override { likelihood_ = train(*engine_); }

  std::string digest() override {
    Digest digest;
    digest.add_values(std::array{likelihood_});
    for (const Table table : {Table::words, Table::documents})
      engine_->read_all(table,
                        [&](std::size_t /*first*/, std::span<double> rows) { digest.add_values(rows); });
    return digest.text();
  }

  double error() override {
    const auto reference = topics::make_reference(problem_, topics::Division(problem_, 0, 0).document_ends());
    topics::start(*reference);
    double worst = worst_error(std::array{likelihood_}, std::array{train(*reference)});
    std::vector<double> expected;
    for (const Table table : {Table::words, Table::documents}) {
      engine_->read_all(table, [&](std::size_t first, std::span<double> rows) {
        expected.resize(rows.size());
        reference->read(table, first, std::span(expected));
        worst = std::max(worst, worst_error(rows, std::span(expected)));
      });
    }
    return worst;
  }

 private:
  static double train(topics::Trainer& trainer) {
    trainer.sweep(4, {});
    return trainer.log_likelihood(topics::Part::training);
  }

  const topics::Problem& problem_;
  std::unique_ptr<topics::Engine> engine_;
  double likelihood_ = 0;
};

std::function<Input(Size)> sweep_input(std::size_t least_documents, const TopicOptions& options) {
  return [=](Size size) {
    Corpus corpus = synthetic_corpus({.documents = least_documents * by_size<std::size_t>(size, {1, 8, 64}),
                                      .words = by_size<std::uint32_t>(size, {8'000, 20'000, 50'000}),
                                      .least_tokens = 100,
                                      .most_tokens = 500,
                                      .topics = 16});
    const std::size_t pairs = corpus.pairs.size();
    return input_for<TopicRunner>(pairs, std::make_shared<TopicData>(std::move(corpus), options));
  };
}

std::vector<ProgramVariant> topic_programs(KernelTarget target, const DeviceInfo& info) {
  std::vector<ProgramVariant> programs;
  const auto add = [&](std::string_view name, topics::Variant variant) {
    if (variant.options.double_precision && !info.has_double) return;
    variant.tuning = topics::choose_tuning(target, info.max_group_size, topics::Geometry(variant.options));
    programs.push_back({variant.source(), fmt::format("{}-{}", name, variant.options.topics)});
  };
  for (const std::uint32_t count : {64U, 100U, 300U}) {
    add("lda", {.options = {.topics = count}, .steps = 1});
    add("short-lda", {.options = {.topics = count}, .steps = 3});
    add("plsa", {{.method = plsa_sparse, .topics = count}});
    add("cvb", {{.method = lda_cvb, .topics = count}});
    add("cvb0", {{.method = lda_cvb0, .topics = count}});
  }
  for (const std::uint32_t count : {7U, 4096U}) add("lda", {.options = {.topics = count}, .steps = 1});
  add("infer", {.options = {.topics = 64}, .split = {4, 10}, .steps = 3, .asymmetric = true, .frozen = true});
  add("active-lda", {.options = {.topics = 1024, .active_sets = true}, .steps = 3, .local_tally = true});
  add("active-plsa", {{.method = plsa_sparse, .topics = 16384, .active_sets = true}});
  add("active-infer", {.options = {.topics = 400, .active_sets = true},
                       .split = {4, 10},
                       .steps = 3,
                       .asymmetric = true,
                       .frozen = true});
  add("long-cvb", {.options = {.method = lda_cvb, .topics = 64}, .long_documents = 1});
  add("plsa", {{.method = plsa_dense, .topics = 100}});
  for (const TopicMethod method : {plsa_sparse, plsa_dense})
    add("double-plsa", {{.method = method, .topics = 300, .double_precision = true}});
  target.math = Math::fast;
  add("fast-cvb0", {.options = {.method = lda_cvb0, .topics = 4096}, .split = {32, 10}});
  add("fast-plsa", {{.method = plsa_sparse, .topics = 7}});
  return programs;
}

}  // namespace

Workload topics_workload() {
  using namespace topics::tunable;
  const std::vector sparse{&chunk_bytes, &runs_per_core, &pairs_at_once, &group_size};
  const auto tuning = [](const Device& device) -> std::vector<TuningDefault> {
    const topics::Tuning usual = topics::choose_tuning(kernel_target(device), device.info().max_group_size,
                                                       topics::Geometry({.topics = 64}));
    return {{&chunk_bytes},
            {&runs_per_core},
            {&pairs_at_once, usual.pairs_at_once},
            {&group_size, usual.group_size}};
  };
  const auto show = [](const std::string& path, std::size_t top) {
    return describe(load_topic_model(path), top);
  };
  return {.name = "topics",
          .commands = {"lda", "plsa"},
          .cases = topic_cases(),
          .timed_cases = {{"lda-stream", "lda", "pairs", sweep_input(1000, {.topics = 64}), sparse},
                          {"lda-cvb",
                           "lda",
                           "pairs",
                           sweep_input(250, {.method = lda_cvb, .topics = 64, .beta = 0.1}),
                           {&group_size}},
                          {"plsa", "plsa", "pairs", sweep_input(1000, {.method = plsa_sparse, .topics = 128}),
                           sparse}},
          .programs = topic_programs,
          .tuning = tuning,
          .formats = {{store::topic_model_name, show}}};
}

}  // namespace equirun::workloads
