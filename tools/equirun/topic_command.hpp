// What the commands of lda and plsa share.
#pragma once

#include <equirun/topics.hpp>

#include "tools/equirun/workload.hpp"

namespace equirun::cli {

class TopicCommand : public Workload {
 protected:
  /// `method` is the workload's default.
  explicit TopicCommand(TopicMethod method) : workload_(workload_name(method)) { options_.method = method; }

  void add_model_argument(Flags& flags);
  void add_corpus_argument(Flags& flags);
  void add_holdout_flag(const Flags& flags);
  /// add_workload_flags, and those for memory.
  void add_run_flags(const Flags& flags);

  [[nodiscard]] std::vector<std::string> corpus_paths() const;
  /// Reads the corpus, in the model's words if there is a model.
  void read_inputs(bool grow);
  [[nodiscard]] static TopicEngine engine_on(Team* on) {
    return on != nullptr ? TopicEngine(*on) : TopicEngine::reference();
  }

  const std::string workload_;
  std::string model_path_;
  std::string corpus_path_;
  ReadOptions reading_;
  TopicOptions options_;
  TopicModel model_;
  Corpus corpus_;
};

}  // namespace equirun::cli
