#include <equirun/topics.hpp>

#include "lib/base/option_builder.hpp"
#include "lib/workloads/topics/problem.hpp"

namespace equirun {

namespace {

/// A number, or "auto" to learn it.
template <class Value>
void add_prior(OptionBuilder& add, const char* id, Value& value, bool& learned, const std::string& help) {
  add.add(
      id, "X|auto", help,
      [id, &value, &learned](const std::string& text) {
        learned = text == "auto";
        if (!learned) value = parse_real(id, text);
      },
      [&value, &learned]() -> std::string {
        const std::optional given(value);
        return learned ? "auto" : given ? fmt::format("{}", *given) : "";
      },
      [id, &value] {
        if (const std::optional given(value); given)
          Range{TopicOptions::min_prior, TopicOptions::max_prior}.check(id, *given);
      });
}

}  // namespace

OptionList options_of(TopicOptions& options) {
  OptionBuilder add("Model");
  if (workload_name(options.method) == "lda") {
    add.choice("method", options.method, {"stream", "cvb", "cvb0"}, "The algorithm");
    add_prior(add, "alpha", options.alpha, options.learn_alpha,
              "A document's prior, per topic; auto learns it (default: 0.1, or auto for short texts or many "
              "topics)");
    add_prior(add, "beta", options.beta, options.learn_beta,
              "A topic's prior, per word; auto learns it (default: 4 / (topics + 12), but at least 0.01)");
    add.number("anneal", options.anneal,
               "Sweeps in which documents change topics more freely (default: 60 for short texts, or else 0)",
               {0, 1e6});
  } else {
    add.choice("method", options.method, {"sparse", "dense"}, "The algorithm",
               static_cast<std::size_t>(TopicMethod::plsa_sparse));
    add.choice("precision", options.double_precision, {"single", "double"}, "Of the arithmetic");
  }
  add.number("seed_weight", options.seed_weight,
             "A seed word's extra count in its topic, relative to its own", {0, 100});
  add.number("iterations", options.iterations, "Run exactly this many sweeps (default: until converged)",
             {1});
  add.number("tolerance", options.tolerance, "Converged means less relative gain a sweep than this",
             Range::between(0, 1));
  add.number("max_iterations", options.max_iterations, "The most sweeps to wait for that", {1});
  add.number("momentum", options.momentum, "How far to extrapolate between sweeps; 0 is plain EM", {0, 0.99});
  add.yes_or_no("active_sets", options.active_sets,
                "Count only each document's largest topics (default: beyond 320 topics)");
  add.number("holdout", options.holdout, "The share of tokens to withhold and score", {0, 0.999999});
  add.number("seed", options.seed, "For the random start");
  add.group = "Output";
  add.text("checkpoint", "FILE", options.checkpoint,
           "Save the training now and then, at its end, and on Ctrl-C or SIGTERM");
  add.number("checkpoint_seconds", options.checkpoint_seconds, "Seconds between checkpoints", {0});
  add.toggle("resume", options.resume, "Go on from the checkpoint, if it exists, with its settings");
  add.group = "Device";
  add.number("resident_shards", options.resident_shards,
             "The most shards on the device at a time (default: all that fit)");
  return add.list;
}

void TopicOptions::validate() const {
  require(!resume || !checkpoint.empty(), OPTION("resume") " needs " OPTION("checkpoint"));
  if (resume && topics == 0) return validate_ranges(*this);  // The checkpoint may have it.
  Range{1, max_topics}.check("topics", topics);
  validate_ranges(*this);
  const bool lda = workload_name(method) == "lda";
  require(lda || !(learn_alpha || learn_beta), "PLSA has no prior to learn");
  require(!lda || !double_precision, OPTION("precision=double") " is for PLSA only");
  require(anneal.value_or(0) == 0 || method == TopicMethod::lda_stream,
          OPTION("anneal") " is for " OPTION("method=stream") " only");
  const bool may_be_active = topics::has_active_sets(*this);
  require(may_be_active || !active_sets.value_or(false),
          OPTION("active_sets") " needs at least 16 topics, and " OPTION(
              "method") " stream, or sparse in single precision");
  require(topics <= max_dense_topics || (may_be_active && active_sets.value_or(true)),
          "there are {} topics; more than {} need active sets, which only " OPTION(
              "method") " stream, and sparse in single precision, have",
          topics, max_dense_topics);
  require(seed_words.size() <= topics,
          OPTION("seed_words") " gives words for {} topics, and " OPTION("topics") " is {}",
          seed_words.size(), topics);
  require(holdout == 0 || holdout >= 1e-6, OPTION("holdout") " is {}; it must be 0, or at least 0.000001",
          holdout);
}

OptionList options_of(TopicChoice& choice) {
  OptionBuilder add("Model");
  add.numbers("topics", choice.topics,
              fmt::format("How many, from 1 to {}; several are compared, and the best is kept",
                          TopicOptions::max_topics));
  add.choice("choose", choice.choose, {"perplexity", "coherence"},
             "What makes one of those best (default: held-out perplexity for LDA, coherence for PLSA)");
  return add.list;
}

void TopicChoice::validate(TopicOptions options) const {
  require(!topics.empty(), OPTION("topics") " is empty");
  require(topics.size() == 1 || options.checkpoint.empty(),
          OPTION("checkpoint") " takes one number of topics, not several");
  for (const std::uint32_t count : topics) {
    require(std::ranges::count(topics, count) == 1, OPTION("topics") " has {} twice", count);
    options.topics = count;
    options.validate();
  }
}

}  // namespace equirun
