#include <algorithm>
#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

struct Nominee {
  double score;
  double share;
  std::size_t document;
  Hash128 digest;  ///< Of its pairs.
};

/// Of the documents that are not empty, in distinct words.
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
void nominate(std::vector<Nominee>& best, const Nominee& nominee, std::size_t top) {
  if (std::ranges::find(best, nominee.digest, &Nominee::digest) != best.end()) return;
  const auto place = std::ranges::upper_bound(best, nominee.score, std::greater(), &Nominee::score);
  best.insert(place, nominee);
  if (best.size() > top) best.pop_back();
}

TopicDocuments::Example example_of(const Corpus& corpus, const Nominee& nominee) {
  constexpr std::size_t few = 20;
  const std::span<const Pair> pairs = corpus.document(nominee.document);
  TopicDocuments::Example example{.document = nominee.document, .share = nominee.share};
  for (const Pair pair : pairs) example.tokens += pair.count;
  std::vector<Pair> commonest(std::min(pairs.size(), few));
  std::ranges::partial_sort_copy(pairs, commonest, [](Pair a, Pair b) {
    return std::pair(b.count, a.word) < std::pair(a.count, b.word);
  });
  for (const Pair pair : commonest) example.commonest.push_back(pair.word);
  corpus.release(nominee.document, nominee.document + 1);
  return example;
}

}  // namespace

std::vector<TopicDocuments> top_documents(const TopicModel& model, const Corpus& corpus,
                                          const Matrix& doc_topic, std::size_t top) {
  require(doc_topic.rows() == corpus.documents() && doc_topic.columns() == model.topics() && top > 0,
          "top_documents: the top {} of {} by {} weights, for {} documents and {} topics", top,
          doc_topic.rows(), doc_topic.columns(), corpus.documents(), model.topics());
  const double median =
      corpus.filter.images ? 1 : median_length(corpus);  // A plain image is not a short one.
  std::vector<TopicDocuments> found(model.topics());
  std::vector<std::vector<Nominee>> best(model.topics());

  const auto consider = [&](std::size_t document) {
    const std::span<const Pair> pairs = corpus.document(document);
    const std::span<const float> weights = doc_topic.row(document);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double fullness = std::min(static_cast<double>(pairs.size()) / median, 1.0);
    ++found[std::ranges::max_element(weights) - weights.begin()].leads;
    for (std::size_t topic = 0; topic < best.size(); ++topic) {
      if (weights[topic] - model.alpha[topic] < 0.5) continue;  // Not even a token.
      const double share = weights[topic] / total;
      if (best[topic].size() < top || share * fullness > best[topic].back().score)
        nominate(best[topic], {share * fullness, share, document, hash_of(std::as_bytes(pairs))}, top);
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
    for (const Nominee& nominee : best[topic]) found[topic].examples.push_back(example_of(corpus, nominee));
  }
  return found;
}

}  // namespace equirun
