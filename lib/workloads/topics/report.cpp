// Topic models as tables for people, and as JSON.
#include <algorithm>
#include <equirun/topics.hpp>

#include "lib/data/image/image.hpp"
#include "lib/report/writer.hpp"

namespace equirun {

namespace {

using report::Json;
using report::Writer;

std::string priors_text(const TopicModel& model) {
  if (workload_name(model.method) == "plsa") return model.double_precision ? ", double precision" : "";
  const auto [least, most] = std::ranges::minmax(model.alpha);
  return fmt::format(", alpha {:.4g}{}, beta {:.4g}", least,
                     least == most ? "" : fmt::format(" to {:.4g}", most), model.beta);
}

void add_sizes(Writer& out, std::uint64_t documents, std::uint64_t words, std::uint64_t pairs,
               std::uint64_t tokens) {
  out.print("{}, {}, {}, {}\n", counted(documents, "document", "documents"), counted(words, "word", "words"),
            counted(pairs, "pair", "pairs"), counted(tokens, "token", "tokens"));
  out.json.update(
      {{"documents", documents}, {"pairs", pairs}, {"tokens", tokens}, {"vocabulary_size", words}});
}

void add_topics(Writer& out, const TopicModel& model, const std::vector<TopicSummary>& topics) {
  out.json.update({{"workload", workload_name(model.method)},
                   {"method", method_name(model.method)},
                   {"precision", model.double_precision ? "double" : "single"}});
  if (workload_name(model.method) == "lda") {
    const bool symmetric = std::ranges::min(model.alpha) == std::ranges::max(model.alpha);
    out.json.update({{"alpha", symmetric ? Json(model.alpha[0]) : Json(model.alpha)}, {"beta", model.beta}});
  }
  const TopicQuality quality = mean_quality(topics);
  if (quality.coherence) out.json["coherence"] = *quality.coherence;
  out.json["diversity"] = quality.diversity;

  Json& list = out.json["topics"];
  std::vector<std::vector<std::string>> rows{{"topic", "share", "NPMI", "diversity", "top words"}};
  for (const TopicSummary& topic : topics) {
    list.push_back({{"words", topic.words}, {"probabilities", topic.probabilities}, {"share", topic.share}});
    if (topic.coherence) list.back()["coherence"] = *topic.coherence;
    list.back().update({{"diversity", topic.diversity}, {"filled", topic.filled()}});
    if (topic.copy_of) list.back()["copy_of"] = *topic.copy_of;
    const std::string remark = topic.copy_of ? fmt::format("(a copy of topic {}) ", *topic.copy_of) : "";
    rows.push_back(
        {std::to_string(rows.size() - 1), fmt::format("{:.1f}%", 100 * topic.share),
         topic.coherence ? fmt::format("{:.2f}", *topic.coherence) : "",
         fmt::format("{:.2f}", topic.diversity),
         topic.empty ? "(empty)" : remark + io::printable(fmt::format("{}", fmt::join(topic.words, " ")))});
  }
  out.print("\n{}\n", table_text("rrrrl", rows));
}

/// The corpus can fill at most `most_topics`.
void add_model(Writer& out, const TopicModel& model, std::size_t top, std::size_t most_topics) {
  const TopicTraining& training = model.training;
  add_sizes(out, training.documents, model.word_topic.rows(), training.pairs, training.tokens);
  out.json.update({{"updates", training.updates},
                   {"seed", training.seed},
                   {"iterations", training.iterations},
                   {"training_perplexity", training.training_perplexity}});
  if (training.perplexity)
    out.json.update({{"holdout", training.holdout}, {"perplexity", *training.perplexity}});
  const std::vector<TopicSummary> topics = summarize(model, top);
  add_topics(out, model, topics);

  out.print("{} ({}){}, seed {}, {}{}\nPerplexity {:.1f} in training", workload_name(model.method),
            method_name(model.method), priors_text(model), training.seed,
            counted(training.iterations, "sweep", "sweeps"),
            training.updates == 0 ? "" : fmt::format(" in update {}", training.updates),
            training.training_perplexity);
  if (training.perplexity)
    out.print(", {:.1f} on the {:g}% held out", *training.perplexity, 100 * training.holdout);
  const TopicQuality quality = mean_quality(topics);
  if (quality.coherence) out.print("; mean NPMI {:.3f}", *quality.coherence);
  out.print("; diversity {:.2f}\n", quality.diversity);
  const std::size_t filled = std::ranges::count_if(topics, &TopicSummary::filled);
  const std::size_t distinct = std::max<std::size_t>(std::min(filled, most_topics), 1);
  out.json["distinct_topics"] = distinct;
  if (distinct < topics.size())
    out.print("The corpus fills only {} of the {} topics\n", distinct, topics.size());
}

void add_candidates(Writer& out, const TopicFit& fit) {
  if (fit.compared.empty()) return;
  std::vector<std::vector<std::string>> rows{
      {"topics", "filled", "sweeps", "held-out perplexity", "NPMI", "diversity", ""}};
  for (const TopicCandidate& each : fit.compared) {
    rows.push_back({std::to_string(each.topics), std::to_string(each.distinct_topics),
                    std::to_string(each.iterations), fmt::format("{:.1f}", each.perplexity),
                    fmt::format("{:.3f}", each.coherence), fmt::format("{:.2f}", each.diversity),
                    each.topics == fit.model.topics() ? "kept" : ""});
    out.json["compared"].push_back({{"topics", each.topics},
                                    {"iterations", each.iterations},
                                    {"perplexity", each.perplexity},
                                    {"coherence", each.coherence},
                                    {"diversity", each.diversity},
                                    {"distinct_topics", each.distinct_topics}});
  }
  out.print("{}\n", table_text("rrrrrrl", rows));
}

void add_unknown_words(Writer& out, const Corpus& corpus, std::string_view heading) {
  const auto& [words, tokens, commonest] = corpus.unknown;
  out.json.update(
      {{"unknown_words", words}, {"unknown_tokens", tokens}, {"commonest_unknown_words", commonest}});
  if (words == 0) return;
  const double share = static_cast<double>(tokens) / static_cast<double>(tokens + corpus.tokens());
  out.print("{}: {}, with {} ({:.1f}%), such as {}\n", heading, counted(words, "word", "words"),
            counted(tokens, "token", "tokens"), 100 * share,
            io::printable(fmt::format("{}", fmt::join(commonest, " "))));
}

/// The text mentions only resuming and streaming.
void add_run(Writer& out, const TopicRun& run) {
  out.json["seconds"]["sweeps"] = run.sweep_seconds;
  out.json.update({{"shards", run.shards},
                   {"resident_shards", run.resident_shards},
                   {"blocks", run.blocks},
                   {"active_slots", run.active_slots},
                   {"disk_bytes", run.disk_bytes}});
  if (run.resumed_after != 0) out.print("Resumed after sweep {}\n", run.resumed_after);
  if (run.resident_shards == run.shards) return;
  out.print("{} shards were streamed through the device, {} at a time{}\n", run.shards, run.resident_shards,
            run.disk_bytes == 0 ? "" : fmt::format(", from {} on disk", size_text(run.disk_bytes)));
}

}  // namespace

Summary describe(const TopicModel& model, std::size_t top) {
  Writer out;
  out.json["digest"] = model.training.digest;
  add_model(out, model, top, model.training.documents);
  out.print("\nDigest  {}\n", io::printable(model.training.digest));
  return out.summary();
}

Summary describe(const TopicFit& fit, const Corpus& corpus, const TopicModel* earlier, std::size_t top) {
  Writer out;
  if (corpus.filter.images) out.json["jpeg_decoder"] = io::jpeg_library_version();
  out.json.update({{"resumed_after", fit.run.resumed_after}, {"converged", fit.converged}});
  add_candidates(out, fit);
  if (earlier != nullptr) {
    const std::size_t new_words = corpus.vocabulary_size - earlier->word_topic.rows();
    out.json.update({{"new_documents", corpus.documents()}, {"new_words", new_words}});
    out.print("Added {} and {}\n", counted(corpus.documents(), "document", "documents"),
              counted(new_words, "new word", "new words"));
    add_unknown_words(out, corpus, "Not added");
  }
  add_model(out, fit.model, top, fit.distinct_topics);
  add_run(out, fit.run);
  return out.summary();
}

Summary describe(const TopicInference& inference, const TopicModel& model, const Corpus& corpus,
                 std::size_t top) {
  Writer out;
  add_sizes(out, corpus.documents(), corpus.vocabulary_size, corpus.pairs.size(), corpus.tokens());
  if (corpus.filter.images) out.json["jpeg_decoder"] = io::jpeg_library_version();
  add_unknown_words(out, corpus, "Unknown to the model");
  out.json.update(
      {{"iterations", inference.iterations}, {"training_perplexity", inference.training_perplexity}});
  if (inference.perplexity) out.json["perplexity"] = *inference.perplexity;
  std::vector<TopicSummary> topics = summarize(model, top);
  for (std::size_t topic = 0; topic < topics.size(); ++topic) topics[topic].share = inference.shares[topic];
  add_topics(out, model, topics);
  out.print(
      "Perplexity {:.1f} after {}{}\n", inference.training_perplexity,
      counted(inference.iterations, "sweep", "sweeps"),
      inference.perplexity ? fmt::format(", {:.1f} on the tokens held out", *inference.perplexity) : "");
  add_run(out, inference.run);
  return out.summary();
}

}  // namespace equirun
