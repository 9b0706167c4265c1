// The data of the HTML report.
#include <algorithm>
#include <charconv>
#include <equirun/topics.hpp>
#include <equirun/version.hpp>
#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/report/page.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace topics {
std::span<const EmbeddedFile> page_files();
}

namespace {

struct TopicDocuments {
  struct Example {
    std::size_t document = 0;
    double share = 0;  ///< P(topic | document).
    std::uint64_t tokens = 0;
    std::vector<std::uint32_t> commonest;  ///< A few of its words.
  };

  std::uint64_t leads = 0;  ///< The number of documents in which this topic is the largest.
  std::vector<Example> examples;
};

struct ScoredDocument {
  double score;
  double share;
  std::size_t document;
  Hash128 digest;  ///< Of its pairs.
};

/// The median number of distinct words in the documents that are not empty.
double median_length(const Corpus& corpus) {
  constexpr std::size_t longest = 1 << 16;
  std::vector<std::uint64_t> up_to(longest + 1);
  for (std::size_t document = 0; document < corpus.documents(); ++document)
    ++up_to[std::min(corpus.document(document).size(), longest)];
  up_to[0] = 0;
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  return static_cast<double>(std::ranges::lower_bound(up_to, (up_to.back() + 1) / 2) - up_to.begin());
}

/// `best` stays in order of score, with the earlier of equals first.
void insert_by_score(std::vector<ScoredDocument>& best, const ScoredDocument& scored, std::size_t top) {
  if (std::ranges::find(best, scored.digest, &ScoredDocument::digest) != best.end()) return;
  const auto place = std::ranges::upper_bound(best, scored.score, std::greater(), &ScoredDocument::score);
  best.insert(place, scored);
  if (best.size() > top) best.pop_back();
}

TopicDocuments::Example example_of(const Corpus& corpus, const ScoredDocument& scored) {
  constexpr std::size_t few = 20;
  const std::span<const Pair> pairs = corpus.document(scored.document);
  TopicDocuments::Example example{.document = scored.document, .share = scored.share};
  for (const Pair pair : pairs) example.tokens += pair.count;
  std::vector<Pair> commonest(std::min(pairs.size(), few));
  std::ranges::partial_sort_copy(pairs, commonest, [](Pair a, Pair b) {
    return std::pair(b.count, a.word) < std::pair(a.count, b.word);
  });
  for (const Pair pair : commonest) example.commonest.push_back(pair.word);
  corpus.release(scored.document, scored.document + 1);
  return example;
}

/// Each topic's `top` documents, ranked by P(topic | document). A text with fewer distinct words than the median has its
/// score reduced in proportion. Duplicate documents are listed once.
std::vector<TopicDocuments> top_documents(const TopicModel& model, const Corpus& corpus,
                                          const DocumentTopics& doc_topic, std::size_t top) {
  require(doc_topic.rows() == corpus.documents() && doc_topic.columns() == model.topics() && top > 0,
          "top_documents: the top {} of {} by {} weights, for {} documents and {} topics", top,
          doc_topic.rows(), doc_topic.columns(), corpus.documents(), model.topics());
  const double median = corpus.filter.images
                            ? 1
                            : median_length(corpus);  // An image with few colours is not penalised as short.
  std::vector<TopicDocuments> found(model.topics());
  std::vector<std::vector<ScoredDocument>> best(model.topics());

  std::vector<float> room;
  const auto consider = [&](std::size_t document) {
    const std::span<const Pair> pairs = corpus.document(document);
    const std::span<const float> weights = doc_topic.row(document, room);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double fullness = std::min(static_cast<double>(pairs.size()) / median, 1.0);
    ++found[std::ranges::max_element(weights) - weights.begin()].leads;
    for (std::size_t topic = 0; topic < best.size(); ++topic) {
      if (weights[topic] - model.alpha[topic] < 0.5) continue;  // Less than half a token.
      const double share = weights[topic] / total;
      if (best[topic].size() < top || share * fullness > best[topic].back().score)
        insert_by_score(best[topic], {share * fullness, share, document, hash_of(std::as_bytes(pairs))}, top);
    }
  };
  constexpr std::size_t chunk = 4096;
  for (std::size_t first = 0; first < corpus.documents(); first += chunk) {
    const std::size_t end = std::min(first + chunk, corpus.documents());
    for (std::size_t document = first; document < end; ++document) {
      if (!corpus.document(document).empty()) consider(document);
    }
    corpus.release(first, end);
    doc_topic.release(first, end - first);
  }

  for (std::size_t topic = 0; topic < best.size(); ++topic) {
    for (const ScoredDocument& scored : best[topic])
      found[topic].examples.push_back(example_of(corpus, scored));
  }
  return found;
}

using report::Json;

constexpr std::size_t documents_per_topic = 10;
constexpr int ranking_digits = 9;  // All that a float has, so that the page ranks words as the library did.

/// Rounds to significant digits, which keeps the JSON short.
double to_digits(double value, int digits = 4) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Truncates at a UTF-8 boundary, since a kept column may hold a whole text.
std::string cell_start(const std::string& text) {
  std::size_t end = 120;
  if (text.size() <= end) return text;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

std::string picture_hex(const RegionPicture& picture) {
  std::string text;
  for (const auto& region : picture) text += fmt::format("{:02x}", fmt::join(region, ""));
  return text;
}

Json topic_page_head(const TopicFit& fit, const Corpus& corpus) {
  const TopicModel& model = fit.model;
  const TopicTraining& training = model.training;
  Json page{{"version", version()},
            {"digest", training.digest},
            {"documents", corpus.documents()},
            {"vocabulary_size", model.word_topic.rows()},
            {"tokens", corpus.tokens()},
            {"converged", fit.converged},
            {"training_perplexity", training.training_perplexity},
            {"columns", Json::array()},
            {"curve", Json::array()},
            {"compared", Json::array()}};
  Json& settings = page["settings"] = {{"workload", workload_name(model.method)},
                                       {"method", method_name(model.method)},
                                       {"sweeps", training.iterations},
                                       {"seed", std::to_string(training.seed)}};
  if (workload_name(model.method) == "lda") settings["beta"] = model.beta;
  if (training.perplexity) settings["holdout"] = training.holdout;
  if (training.perplexity) page["perplexity"] = *training.perplexity;
  for (const Column& column : corpus.kept_columns) page["columns"].push_back(column.name);
  for (const TopicCheck& check : fit.curve)
    page["curve"].push_back({check.iteration, to_digits(check.training_perplexity, 7)});
  for (const TopicCandidate& candidate : fit.compared) {
    page["compared"].push_back({{"topics", candidate.topics},
                                {"sweeps", candidate.iterations},
                                {"perplexity", candidate.perplexity},
                                {"coherence", candidate.coherence},
                                {"diversity", candidate.diversity}});
  }
  return page;
}

void add_topic_scores(Json& page, const TopicModel& model, bool images) {
  const std::vector<TopicSummary> summaries = summarize(model, 0);
  const std::vector<RegionPicture> pictures = images ? topic_pictures(model) : std::vector<RegionPicture>();
  for (std::size_t index = 0; index < summaries.size(); ++index) {
    const TopicSummary& summary = summaries[index];
    Json topic{{"share", summary.share}, {"diversity", summary.diversity}};
    if (summary.empty) topic["empty"] = true;
    if (summary.copy_of) topic["copy_of"] = *summary.copy_of;
    if (summary.coherence) topic["coherence"] = *summary.coherence;
    if (workload_name(model.method) == "lda") topic["alpha"] = model.alpha[index];
    if (images) topic["picture"] = picture_hex(pictures[index]);
    page["topics"].push_back(std::move(topic));
  }
}

void add_topic_map(Json& page, const TopicMap& map) {
  page["map"] = {{"explained", map.explained}, {"cutoff", map.cutoff}};
  for (std::size_t index = 0; index < map.places.size(); ++index) {
    const TopicMap::Place& place = map.places[index];
    Json& topic = page["topics"][index];
    topic.update({{"x", to_digits(place.x, 5)}, {"y", to_digits(place.y, 5)}, {"nearest", Json::array()}});
    for (const auto& [other, distance] : place.nearest)
      topic["nearest"].push_back({other, to_digits(distance)});
  }
}

void add_topic_words(Json& page, const TopicModel& model, const TopicLexicon& lexicon) {
  page.update({{"ranks", TopicLexicon::ranks}, {"lambda_steps", TopicLexicon::lambda_steps}});
  Json& words = page["words"] = Json::array();
  for (const TopicLexicon::Word& word : lexicon.words) {
    Json spread = Json::array();
    for (const auto& [topic, share] : word.spread) spread.push_back({topic, to_digits(share, 3)});
    words.push_back({model.word_name(word.index), to_digits(word.probability, ranking_digits),
                     to_digits(word.count, 7), std::move(spread)});
  }
  for (std::size_t topic = 0; topic < lexicon.topics.size(); ++topic) {
    Json& uses = page["topics"][topic]["uses"] = Json::array();
    for (const auto& [word, probability, count] : lexicon.topics[topic])
      uses.push_back({word, to_digits(probability, ranking_digits), to_digits(count, 7)});
  }
}

Json describe_example(const Corpus& corpus, const TopicDocuments::Example& example, bool images) {
  Json described{{"name", corpus.document_name(example.document)},
                 {"share", to_digits(example.share, 6)},
                 {"tokens", example.tokens}};
  for (const Column& column : corpus.kept_columns)
    described["cells"].push_back(cell_start(column.values.at(example.document)));
  if (images) {
    described["picture"] = picture_hex(document_picture(corpus, example.document));
  } else if (!corpus.previews.empty()) {
    described["preview"] = corpus.previews.at(example.document);
  } else {
    for (const std::uint32_t word : example.commonest)
      described["commonest"].push_back(corpus.word_name(word));
  }
  return described;
}

void add_topic_documents(Json& page, const TopicFit& fit, const Corpus& corpus, bool images) {
  const auto found = top_documents(fit.model, corpus, fit.doc_topic, documents_per_topic);
  for (std::size_t index = 0; index < found.size(); ++index) {
    Json& topic = page["topics"][index];
    topic.update({{"leads", found[index].leads}, {"examples", Json::array()}});
    for (const TopicDocuments::Example& example : found[index].examples)
      topic["examples"].push_back(describe_example(corpus, example, images));
  }
}

}  // namespace

Report topic_report(const TopicFit& fit, const Corpus& corpus, const std::string& corpus_path,
                    const HostContext& context) {
  const StopScope stoppable(context);
  const bool images = are_image_words(fit.model.words);
  Json page = topic_page_head(fit, corpus);
  if (!corpus_path.empty()) page["corpus"] = report::page_heading(corpus_path);
  page["named"] = !corpus.document_names.empty();
  add_topic_scores(page, fit.model, images);
  add_topic_map(page, map_topics(fit.model, context.threads));
  add_topic_words(page, fit.model, topic_lexicon(fit.model, context.threads));
  add_topic_documents(page, fit, corpus, images);
  return report::make_page("Topics", topics::page_files(), page);
}

}  // namespace equirun
