#include "tools/equirun/topic_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"

namespace equirun::cli {

namespace {

bool has_priors(const TopicModel& model) {
  return workload_name(model.method) == "lda";
}

bool is_symmetric(const TopicModel& model) {
  return std::ranges::min(model.alpha) == std::ranges::max(model.alpha);
}

std::string priors_text(const TopicModel& model) {
  if (!has_priors(model)) return model.double_precision ? ", double precision" : "";
  const auto [least, most] = std::ranges::minmax(model.alpha);
  return fmt::format(", alpha {:.4g}{}, beta {:.4g}", least,
                     least == most ? "" : fmt::format(" to {:.4g}", most), model.beta);
}

void print_corpus_size(std::uint64_t documents, std::uint64_t words, std::uint64_t pairs,
                       std::uint64_t tokens) {
  fmt::print("{}, {}, {}, {}\n", counted(documents, "document", "documents"), counted(words, "word", "words"),
             counted(pairs, "pair", "pairs"), counted(tokens, "token", "tokens"));
}

void print_topic_table(const std::vector<TopicSummary>& topics) {
  std::vector<std::vector<std::string>> rows{{"topic", "share", "NPMI", "diversity", "top words"}};
  for (const TopicSummary& topic : topics) {
    rows.push_back({std::to_string(rows.size() - 1), fmt::format("{:.1f}%", 100 * topic.share),
                    topic.coherence ? fmt::format("{:.2f}", *topic.coherence) : "",
                    fmt::format("{:.2f}", topic.diversity),
                    io::printable(fmt::format("{}", fmt::join(topic.words, " ")))});
  }
  fmt::print("\n");
  print_table("rrrrl", rows);
  fmt::print("\n");
}

void add_model(Json& object, const TopicModel& model, const std::vector<TopicSummary>& topics) {
  object.update({{"workload", workload_name(model.method)},
                 {"method", method_name(model.method)},
                 {"precision", model.double_precision ? "double" : "single"},
                 {"vocabulary_size", model.word_topic.rows()}});
  if (has_priors(model))
    object.update(
        {{"alpha", is_symmetric(model) ? Json(model.alpha[0]) : Json(model.alpha)}, {"beta", model.beta}});
  const TopicQuality quality = mean_quality(topics);
  if (quality.coherence) object["coherence"] = *quality.coherence;
  object["diversity"] = quality.diversity;
  Json& list = object["topics"];
  for (const TopicSummary& topic : topics) {
    list.push_back({{"words", topic.words}, {"probabilities", topic.probabilities}, {"share", topic.share}});
    if (topic.coherence) list.back()["coherence"] = *topic.coherence;
    list.back()["diversity"] = topic.diversity;
  }
}

/// The model's topics, with their shares of the new documents.
std::vector<TopicSummary> inferred_topics(const TopicModel& model, const TopicInference& inference,
                                          std::size_t top) {
  std::vector<TopicSummary> topics = summarize(model, top);
  for (std::size_t topic = 0; topic < topics.size(); ++topic) topics[topic].share = inference.shares[topic];
  return topics;
}

}  // namespace

void print_topics(const TopicModel& model, std::size_t top) {
  const TopicTraining& training = model.training;
  print_corpus_size(training.documents, model.word_topic.rows(), training.pairs, training.tokens);
  const std::vector<TopicSummary> topics = summarize(model, top);
  print_topic_table(topics);

  fmt::print("{} ({}){}, seed {}, {}{}\nPerplexity {:.1f} in training", workload_name(model.method),
             method_name(model.method), priors_text(model), training.seed,
             counted(training.iterations, "sweep", "sweeps"),
             training.updates == 0 ? "" : fmt::format(" in update {}", training.updates),
             training.training_perplexity);
  if (training.perplexity)
    fmt::print(", {:.1f} on the {:g}% held out", *training.perplexity, 100 * training.holdout);
  const TopicQuality quality = mean_quality(topics);
  if (quality.coherence) fmt::print("; mean NPMI {:.3f}", *quality.coherence);
  fmt::print("; diversity {:.2f}\n", quality.diversity);
}

void add_topics(Json& object, const TopicModel& model, std::size_t top) {
  const TopicTraining& training = model.training;
  object.update({{"documents", training.documents},
                 {"pairs", training.pairs},
                 {"tokens", training.tokens},
                 {"updates", training.updates},
                 {"seed", training.seed},
                 {"iterations", training.iterations},
                 {"training_perplexity", training.training_perplexity}});
  if (training.perplexity)
    object.update({{"holdout", training.holdout}, {"perplexity", *training.perplexity}});
  add_model(object, model, summarize(model, top));
}

void print_inference(const TopicModel& model, const Corpus& corpus, const TopicInference& inference,
                     std::size_t top) {
  print_corpus_size(corpus.documents(), corpus.vocabulary_size, corpus.pairs.size(), corpus.tokens());
  print_unknown_words(corpus, "Unknown to the model");
  print_topic_table(inferred_topics(model, inference, top));
  fmt::print("Perplexity {:.1f} after {}", inference.training_perplexity,
             counted(inference.iterations, "sweep", "sweeps"));
  if (inference.perplexity) fmt::print(", {:.1f} on the tokens held out", *inference.perplexity);
  fmt::print("\n");
}

void add_inference(Json& object, const TopicModel& model, const Corpus& corpus,
                   const TopicInference& inference, std::size_t top) {
  object.update({{"documents", corpus.documents()},
                 {"pairs", corpus.pairs.size()},
                 {"tokens", corpus.tokens()},
                 {"iterations", inference.iterations},
                 {"training_perplexity", inference.training_perplexity}});
  if (inference.perplexity) object["perplexity"] = *inference.perplexity;
  add_model(object, model, inferred_topics(model, inference, top));
}

void print_candidates(const std::vector<TopicCandidate>& compared, std::size_t chosen) {
  if (compared.empty()) return;
  std::vector<std::vector<std::string>> rows{
      {"topics", "sweeps", "held-out perplexity", "NPMI", "diversity", ""}};
  for (const TopicCandidate& each : compared) {
    rows.push_back({std::to_string(each.topics), std::to_string(each.iterations),
                    fmt::format("{:.1f}", each.perplexity), fmt::format("{:.3f}", each.coherence),
                    fmt::format("{:.2f}", each.diversity), each.topics == chosen ? "kept" : ""});
  }
  print_table("rrrrrl", rows);
  fmt::print("\n");
}

void add_candidates(Json& object, const std::vector<TopicCandidate>& compared) {
  for (const TopicCandidate& each : compared) {
    object["compared"].push_back({{"topics", each.topics},
                                  {"iterations", each.iterations},
                                  {"perplexity", each.perplexity},
                                  {"coherence", each.coherence},
                                  {"diversity", each.diversity}});
  }
}

void print_unknown_words(const Corpus& corpus, std::string_view heading) {
  const UnknownWords& unknown = corpus.unknown;
  if (unknown.words == 0) return;
  const double share =
      static_cast<double>(unknown.tokens) / static_cast<double>(unknown.tokens + corpus.tokens());
  fmt::print("{}: {}, with {} ({:.1f}%), such as {}\n", heading, counted(unknown.words, "word", "words"),
             counted(unknown.tokens, "token", "tokens"), 100 * share,
             io::printable(fmt::format("{}", fmt::join(unknown.commonest, " "))));
}

void add_unknown_words(Json& object, const Corpus& corpus) {
  object.update({{"unknown_words", corpus.unknown.words},
                 {"unknown_tokens", corpus.unknown.tokens},
                 {"commonest_unknown_words", corpus.unknown.commonest}});
}

void print_topic_run(const TopicRun& run) {
  if (run.resumed_after != 0) fmt::print("Resumed after sweep {}\n", run.resumed_after);
  if (run.resident_shards == run.shards) return;
  fmt::print("{} shards took turns on the device, {} at a time{}\n", run.shards, run.resident_shards,
             run.disk_bytes == 0 ? "" : fmt::format(", from {} on disk", size_text(run.disk_bytes)));
}

void add_topic_run(Json& object, const TopicRun& run) {
  object["seconds"]["sweeps"] = run.sweep_seconds;
  object.update({{"shards", run.shards},
                 {"resident_shards", run.resident_shards},
                 {"blocks", run.blocks},
                 {"disk_bytes", run.disk_bytes}});
}

}  // namespace equirun::cli
