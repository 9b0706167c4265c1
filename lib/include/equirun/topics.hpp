#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/corpus.hpp>
#include <equirun/team.hpp>
#include <equirun/topic_model.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

struct TopicProgress {
  std::uint32_t iteration = 0;
  /// The sweep on which training will end; while waiting for convergence, an estimate.
  std::uint32_t expected_iterations = 0;
};

/// Fewer topics each hold more of the vocabulary. This follows the beta that is learned from news and papers.
constexpr double default_beta(std::uint32_t topics) {
  return std::max(4 / (topics + 12.0), 0.01);
}

struct TopicOptions {
  static constexpr std::uint32_t max_topics = 4096;
  /// Between these, no product in a kernel is denormal.
  static constexpr double min_prior = 1e-6;
  static constexpr double max_prior = 1e4;
  static constexpr std::uint32_t infer_iterations = 30;

  TopicMethod method = TopicMethod::lda_stream;
  std::uint32_t topics = 0;
  double alpha = 0.1;          ///< For each topic. LDA only.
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

  // Nothing below changes the result.
  unsigned threads = 0;               ///< For the host's part; 0 uses every core.
  std::uint32_t resident_shards = 0;  ///< The most shards on the device at a time; 0 for as many as fit.
  /// In bytes; 0 stands for all the machine has. What does not fit waits on disk.
  std::uint64_t host_memory_limit = 0;
  std::string scratch;        ///< The folder for that; see HostArray::move_to_disk.
  bool record_curve = false;  ///< Scores more sweeps than stopping needs.

  /// A file that takes the state of training every `checkpoint_seconds`, and at the end.
  std::string checkpoint;
  double checkpoint_seconds = 60;
  bool resume = false;  ///< Goes on from the checkpoint, if it exists, to the bits of an unbroken run.
  /// Called between sweeps. It may throw to abandon training, which saves any checkpoint first.
  std::function<void(const TopicProgress&)> progress;

  /// Throws InputError for a value out of range.
  void validate() const;
};

/// How the work was done.
struct TopicRun {
  std::optional<Shape> shape;  ///< Nothing for the reference.
  std::size_t shards = 1;
  std::size_t resident_shards = 1;
  std::size_t blocks = 1;           ///< Updates of the words in a sweep.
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
};

struct TopicFit {
  TopicModel model;
  /// Documents by topics: alpha plus the topic's expected count in the document. Only rank 0 has its rows.
  Matrix doc_topic;
  bool converged = false;
  /// Wherever the likelihood was measured, which includes the last sweep.
  std::vector<TopicCheck> curve;
  /// Empty unless this fit was chosen among several.
  std::vector<TopicCandidate> compared;
  TopicRun run;
};

struct TopicInference {
  Matrix doc_topic;            ///< As in TopicFit.
  std::vector<double> shares;  ///< Each topic's, of the tokens.
  std::uint32_t iterations = 0;
  double training_perplexity = 0;    ///< Of the tokens that the topics were inferred from.
  std::optional<double> perplexity;  ///< Of the held-out ones.
  std::string digest;
  TopicRun run;
};

/// Where the work is done: on a device or a team, which must outlive this, or by the reference.
class TopicEngine {
 public:
  TopicEngine(Device& device) : device_(&device) {}
  TopicEngine(Team& team) : device_(team.only_device()), team_(&team) {}
  /// From the same start, by the textbook formulas in sequential double precision.
  static TopicEngine reference() { return {}; }

  /// Null unless it is one device.
  [[nodiscard]] Device* device() const { return device_; }
  [[nodiscard]] Team* team() const { return team_; }

 private:
  TopicEngine() = default;

  Device* device_ = nullptr;
  Team* team_ = nullptr;
};

/// Trains LDA or PLSA. With Math::exact, the result's bits depend on the corpus and the options alone.
TopicFit fit_topics(TopicEngine engine, const Corpus& corpus, const TopicOptions& options);

/// For TopicOptions::seed_words: reads a line of words for each topic, treating them as the corpus's text was treated.
/// Words that the corpus lacks are skipped, with a line for `warn`.
std::vector<std::vector<std::string>> read_seed_words(
    const std::string& path, const Corpus& corpus, const std::function<void(const std::string&)>& warn = {});

enum class TopicCriterion { perplexity, coherence };

/// Fits each number of topics, and returns the best fit. If the options hold no tokens out, a tenth is held out to
/// compare, and the best number is then fitted to them all.
TopicFit choose_topics(TopicEngine engine, const Corpus& corpus, const TopicOptions& options,
                       const std::vector<std::uint32_t>& counts,
                       TopicCriterion criterion = TopicCriterion::perplexity);

/// Trains on new documents, with the model's counts standing for the earlier ones. The corpus was read with
/// known_words(model, true). The method, the number of topics and the first priors are the model's.
TopicFit update_topics(TopicEngine engine, const TopicModel& model, const Corpus& corpus,
                       const TopicOptions& options = {});

/// Finds the topics of new documents, read with known_words(model). No document affects another's result.
/// Of the options that change a result, `iterations` and `holdout` apply.
TopicInference infer_topics(TopicEngine engine, const TopicModel& model, const Corpus& corpus,
                            const TopicOptions& options = {});

/// Names the first value whose bits differ, with both values; nothing if all agree.
std::optional<std::string> first_difference(const TopicFit& a, const TopicFit& b);
std::optional<std::string> first_difference(const TopicInference& a, const TopicInference& b);

}  // namespace equirun
#pragma GCC visibility pop
