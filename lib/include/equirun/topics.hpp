#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/corpus.hpp>
#include <equirun/report.hpp>
#include <equirun/topic_model.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// Fewer topics each hold more of the vocabulary. This follows the beta that is learned from news and papers.
constexpr double default_beta(std::uint32_t topics) {
  return std::max(4 / (topics + 12.0), 0.01);
}

/// With many topics, a prior of 0.1 for each would outweigh a short document's tokens.
constexpr double default_alpha(std::uint32_t topics) {
  return std::min(0.1, 16.0 / std::max(topics, 1U));
}

struct TopicOptions {
  static constexpr std::uint32_t max_topics = 16384;
  static constexpr std::uint32_t max_dense_topics = 4096;  ///< Without active sets.
  /// Between these, no product in a kernel is denormal.
  static constexpr double min_prior = 1e-6;
  static constexpr double max_prior = 1e4;
  static constexpr std::uint32_t infer_iterations = 30;

  TopicMethod method = TopicMethod::lda_stream;
  std::uint32_t topics = 0;
  /// For each topic. By default it is default_alpha(topics), but in all at most two mean documents; for short texts or
  /// many topics, it is learnt from there. LDA only.
  std::optional<double> alpha;
  std::optional<double> beta;  ///< For each word; by default, default_beta(topics). LDA only.
  /// Whether a prior is fitted to the corpus, starting from its value above. Alpha then differs among topics.
  bool learn_alpha = false;
  bool learn_beta = false;
  bool double_precision = false;  ///< PLSA only. The result is still rounded to floats.
  /// Words of the vocabulary for the first topics to gather around.
  std::vector<std::vector<std::string>> seed_words;
  /// A seed word's extra count in its topic, as a multiple of its count in the corpus.
  double seed_weight = 0.1;
  std::uint64_t seed = 0;
  double holdout = 0;  ///< The share of tokens to withhold, in steps of a millionth.

  /// Exactly this many sweeps. Without it, training ends when a sweep gains less than `tolerance`
  /// of the log-likelihood, or after `max_iterations`.
  std::optional<std::uint32_t> iterations;
  double tolerance = 1e-4;
  std::uint32_t max_iterations = 1000;
  /// How far the counts are extrapolated before a sweep; 0 gives plain EM. cvb and cvb0 take none.
  double momentum = 0.9;
  /// For this many sweeps, `stream` counts only a part of each document's tokens, so that short texts do not keep
  /// whatever topics they began in. By default 60 for a fit to many short texts, and otherwise 0.
  std::optional<std::uint32_t> anneal;
  /// Whether a document keeps counts only for its largest topics. By default, `stream` and sparse PLSA in single
  /// precision do so beyond 320 topics.
  std::optional<bool> active_sets;

  // Nothing below changes the result.
  std::uint32_t resident_shards = 0;  ///< The most shards on the device at a time; 0 for as many as fit.
  bool record_curve = false;          ///< Scores more sweeps than stopping needs.

  /// A file that takes the state of training every `checkpoint_seconds`, at the end, and on a stop.
  std::string checkpoint;
  double checkpoint_seconds = 60;
  /// Goes on from the checkpoint, if it exists, to the bits of an unbroken run. A setting that is left at its default
  /// comes from the checkpoint, unless `given` has its id.
  bool resume = false;
  std::vector<std::string> given;

  /// Throws InputError for a value out of range.
  void validate() const;
};

/// Those of the workload that `options.method` belongs to. It lacks `topics` and `seed_words`.
OptionList options_of(TopicOptions& options);

/// The default is perplexity for LDA, and coherence for PLSA, whose held-out perplexity only rises with more topics.
enum class TopicCriterion { perplexity, coherence };

/// The arguments of choose_topics.
struct TopicChoice {
  std::vector<std::uint32_t> topics;
  std::optional<TopicCriterion> choose;

  /// Throws InputError if choose_topics would refuse these.
  void validate(TopicOptions options) const;
};

OptionList options_of(TopicChoice& choice);

/// How the work was done.
struct TopicRun {
  std::optional<Shape> shape;  ///< Nothing for the reference.
  std::size_t shards = 1;
  std::size_t resident_shards = 1;
  std::size_t blocks = 1;           ///< Updates of the words in a sweep.
  std::uint64_t active_slots = 0;   ///< The total size of the documents' active sets, if they have any.
  std::uint64_t disk_bytes = 0;     ///< Of the shards that waited there.
  std::uint32_t resumed_after = 0;  ///< Sweeps that came from a checkpoint.
  double sweep_seconds = 0;         ///< The training loop alone.
};

/// A point of the convergence curve.
struct TopicCheck {
  std::uint32_t iteration = 0;
  double training_perplexity = 0;
};

/// One of several numbers of topics that were compared.
struct TopicCandidate {
  std::uint32_t topics = 0;
  std::uint32_t iterations = 0;
  double perplexity = 0;  ///< Held out.
  double coherence = 0;   ///< The topics' mean, as is the next.
  double diversity = 0;
  std::size_t distinct_topics = 0;  ///< As in TopicFit.
};

struct TopicFit {
  TopicModel model;
  /// Documents by topics: alpha plus the topic's expected count in the document. Only rank 0 has its rows.
  DocumentTopics doc_topic;
  bool converged = false;
  /// The topics that the corpus fills: no more than its documents, and without those that are empty or copy another.
  std::size_t distinct_topics = 0;
  /// Wherever the likelihood was measured, which includes the last sweep.
  std::vector<TopicCheck> curve;
  /// Empty unless this fit was chosen among several.
  std::vector<TopicCandidate> compared;
  TopicRun run;
  bool cut_short = false;  ///< `max_iterations` ended it before it converged.
};

struct TopicInference {
  DocumentTopics doc_topic;    ///< As in TopicFit.
  std::vector<double> shares;  ///< Each topic's, of the tokens.
  std::uint32_t iterations = 0;
  double training_perplexity = 0;    ///< Of the tokens that the topics were inferred from.
  std::optional<double> perplexity;  ///< Of the held-out ones.
  std::string digest;
  TopicRun run;
};

/// Topic models keep nothing on a device between calls, so their engine is just the context.
using TopicEngine = Context;

/// Trains LDA or PLSA. With Math::exact, the result's bits depend on the corpus and the options alone.
TopicFit fit_topics(const Context& context, const Corpus& corpus, const TopicOptions& options);

/// For TopicOptions::seed_words: reads a line of words for each topic, treating them as the corpus's text was treated.
/// Words that the corpus lacks are skipped, with a warning. The file is in UTF-8, or has a byte-order mark.
std::vector<std::vector<std::string>> read_seed_words(const std::string& path, const Corpus& corpus,
                                                      const Warn& warn = {});
/// The same for words as people type them, in a list for each topic.
std::vector<std::vector<std::string>> find_seed_words(const std::vector<std::vector<std::string>>& typed,
                                                      const Corpus& corpus, const Warn& warn = {});

/// Fits each number of topics, and returns the best fit. If the options hold no tokens out, a tenth is held out to
/// compare, and the best number is then fitted to them all. One that leaves over a tenth of its topics unfilled loses.
TopicFit choose_topics(const Context& context, const Corpus& corpus, const TopicOptions& options,
                       const std::vector<std::uint32_t>& counts,
                       std::optional<TopicCriterion> criterion = {});

/// Trains on new documents, with the model's counts standing for the earlier ones. The corpus was read with
/// known_words(model, true). The method, the number of topics and the first priors are the model's.
TopicFit update_topics(const Context& context, const TopicModel& model, const Corpus& corpus,
                       const TopicOptions& options = {});

/// Finds the topics of new documents, read with known_words(model). No document affects another's result.
/// Of the options that change a result, `iterations` and `holdout` apply.
TopicInference infer_topics(const Context& context, const TopicModel& model, const Corpus& corpus,
                            const TopicOptions& options = {});

/// For inferring many times: checks a model and sums its columns once. The model must outlive it, unchanged.
class TopicInferrer {
 public:
  explicit TopicInferrer(const TopicModel& model, unsigned threads = 0);

  /// As infer_topics.
  [[nodiscard]] TopicInference infer(const Context& context, const Corpus& corpus,
                                     const TopicOptions& options = {}) const;

 private:
  const TopicModel* model_;
  std::vector<double> inverse_totals_;
};

/// Names the first value whose bits differ, with both values; nothing if all agree.
std::optional<std::string> first_difference(const TopicFit& a, const TopicFit& b);
std::optional<std::string> first_difference(const TopicInference& a, const TopicInference& b);

/// What the command prints, with the `top` likeliest words of each topic. `earlier` is the model that was updated.
Summary describe(const TopicModel& model, std::size_t top = default_top_words);
Summary describe(const TopicFit& fit, const Corpus& corpus, const TopicModel* earlier = nullptr,
                 std::size_t top = default_top_words);
Summary describe(const TopicInference& inference, const TopicModel& model, const Corpus& corpus,
                 std::size_t top = default_top_words);

/// A page for exploring the topics. It quotes the documents if the corpus has previews, and its heading is the
/// last part of `corpus_path`.
Report topic_report(const TopicFit& fit, const Corpus& corpus, const std::string& corpus_path = {},
                    const HostContext& context = {});

}  // namespace equirun
#pragma GCC visibility pop
