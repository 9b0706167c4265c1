#include "tools/equirun/topic_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"

namespace equirun::cli {

namespace {

bool has_priors(const TopicModel& model) {
  return model.method == TopicMethod::lda_stream;
}

}  // namespace

void print_topics(const TopicModel& model, std::size_t top) {
  const TopicTraining& training = model.training;
  fmt::print("{} documents, {} words, {} pairs, {} tokens\n\n", grouped(training.documents),
             grouped(model.word_topic.rows()), grouped(training.pairs), grouped(training.tokens));

  std::vector<std::vector<std::string>> rows{{"topic", "share", "top words"}};
  for (const TopicSummary& topic : summarize(model, top)) {
    rows.push_back({std::to_string(rows.size() - 1), fmt::format("{:.1f}%", 100 * topic.share),
                    io::printable(fmt::format("{}", fmt::join(topic.words, " ")))});
  }
  print_table("rrl", rows);

  fmt::print("\n{} ({}){}, seed {}, {} sweep{}\nPerplexity {:.1f} in training", workload_name(model.method),
             method_name(model.method),
             has_priors(model) ? fmt::format(", alpha {}, beta {}", model.alpha.at(0), model.beta) : "",
             training.seed, training.iterations, training.iterations == 1 ? "" : "s",
             training.training_perplexity);
  if (training.perplexity)
    fmt::print(", {:.1f} on the {:g}% held out", *training.perplexity, 100 * training.holdout);
  fmt::print("\n");
}

void add_topics(Json& object, const TopicModel& model, std::size_t top) {
  const TopicTraining& training = model.training;
  object.update({{"workload", workload_name(model.method)},
                 {"method", method_name(model.method)},
                 {"documents", training.documents},
                 {"vocabulary_size", model.word_topic.rows()},
                 {"pairs", training.pairs},
                 {"tokens", training.tokens},
                 {"seed", training.seed},
                 {"iterations", training.iterations},
                 {"training_perplexity", training.training_perplexity}});
  if (training.perplexity)
    object.update({{"holdout", training.holdout}, {"perplexity", *training.perplexity}});
  if (has_priors(model)) object.update({{"alpha", model.alpha.at(0)}, {"beta", model.beta}});
  Json& topics = object["topics"];
  for (const TopicSummary& topic : summarize(model, top)) {
    topics.push_back(
        {{"words", topic.words}, {"probabilities", topic.probabilities}, {"share", topic.share}});
  }
}

}  // namespace equirun::cli
