#pragma once

#include <equirun/matrix.hpp>

#include "lib/topics/problem.hpp"

namespace equirun::topics {

/// Priors plus expected counts.
struct Tables {
  Matrix doc_topic;
  Matrix word_topic;
};

/// One way of carrying out sweeps: the device's, or the reference's.
class Trainer {
 public:
  Trainer() = default;
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  /// May return before the sweep is done.
  virtual void sweep() = 0;
  virtual void finish() {}
  virtual double log_likelihood(Part part) = 0;
  /// Ends the trainer's use.
  virtual Tables take_tables() = 0;
};

/// Sweeps until the options say to stop, and gathers the result.
TopicFit train(const Problem& problem, Trainer& trainer);

}  // namespace equirun::topics
