// The steps of training that every trainer shares.
#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <string>

#include "lib/base/digest.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// The textbook algorithms, in doubles. `cvb` and `cvb0` update the words after every pair, or, to match a device, after
/// each of the blocks of documents that `block_ends` gives.
std::unique_ptr<Trainer> make_reference(const Problem& problem, std::vector<std::size_t> block_ends = {});

/// Clusters a sample of documents by Ward's method on their tf-idf vectors. Returns a cluster for each topic, the
/// largest first. If the corpus is too small for that, some repeat.
std::vector<std::vector<std::size_t>> cluster_sample(const Problem& problem);

/// In a fit, each topic leans towards a cluster of similar documents: from noise or single documents, training often ends
/// with two themes merged in one topic and a third split over two.
Start make_start(const Problem& problem);

/// Initialises the tables. A pair's share is its word's.
void start(Trainer& trainer, const Start& from);
inline void start(Trainer& trainer) {
  start(trainer, make_start(trainer.problem));
}

/// The tokens of a count that are expected to have come from its prior, as the kernels approximate them.
double expected_draws(double count, double prior);

/// If they are due after `sweeps`, re-estimates the priors that are to be learned, and returns true.
bool learn_priors(Trainer& trainer, std::uint32_t sweeps, Priors& priors);

/// These read a table, and add it to `digest`. It must sum to the tokens plus the priors, which exposes an overflow, a NaN
/// or a lost launch. Only rank 0 keeps the documents' rows.
Matrix gather_words(Trainer& trainer, const Priors& priors, Digest& digest);
DocumentTopics gather_documents(Trainer& trainer, const Priors& priors, Digest& digest);

/// Every setting that affects the result. Each comes before those whose defaults depend on it, so that an error names the
/// cause.
Ranks::Facts settings_of(const Problem& problem, Math math);

/// Throws InputError unless every rank has those settings, and will stop and save at the same sweeps.
void require_same_work(const Problem& problem, Math math);

/// Under `resume`, takes the settings that were not given from the checkpoint, if it exists.
TopicOptions with_checkpoint_settings(TopicOptions options, const Ranks& ranks);

struct Score {
  std::uint32_t sweep;
  double likelihood;
};

/// The state of training, apart from the trainer's tables.
struct TrainingState {
  std::uint32_t sweeps = 0;
  Priors priors;
  std::vector<Score> scores;
};

/// The checkpoint file that the options name. Every rank makes the same calls, but only rank 0 touches the file.
class Checkpoint {
 public:
  explicit Checkpoint(Trainer& trainer);

  /// A failure leaves an older file whole.
  void save(const TrainingState& state) const;
  /// Returns false if there is no file. Throws InputError if it is damaged or was made with other settings.
  bool load(TrainingState& state) const;

 private:
  void read_state(store::TensorFile& file, TrainingState& state) const;

  Trainer& trainer_;
  const std::string& path_;
  Ranks::Facts settings_;
};

/// Starts or resumes, sweeps until the options say to stop, and gathers the result. `first` may be making the start.
TopicFit train(Trainer& trainer, std::future<Start> first = {});

/// Folds the documents into the problem's model, which may hold only some words of the one that has these totals.
TopicInference infer(Trainer& trainer, std::span<const double> inverse_totals);

}  // namespace equirun::topics
