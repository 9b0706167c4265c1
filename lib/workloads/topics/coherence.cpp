#include <algorithm>
#include <cmath>
#include <equirun/topic_model.hpp>
#include <utility>

#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/workloads/topics/problem.hpp"

namespace equirun {

namespace {

/// A topic's word, and its rank there.
struct Member {
  std::uint32_t topic;
  std::uint32_t rank;
};

double normalised_pmi(double both, double first, double second, double documents) {
  if (both == 0) return -1;
  if (both == documents) return 1;
  return std::log(both * documents / (first * second)) / std::log(documents / both);
}

}  // namespace

std::vector<double> topic_coherence(const TopicModel& model, const Corpus& corpus, unsigned threads) {
  require(corpus.vocabulary_size == model.word_topic.rows(), "the corpus has {} words, and the model {}",
          corpus.vocabulary_size, model.word_topic.rows());
  const std::vector<std::vector<std::uint32_t>> best = top_words(model, coherence_words);
  const std::size_t top = best.front().size();
  std::vector<std::uint32_t> slot_of(corpus.vocabulary_size);
  std::vector<std::vector<Member>> members(1);  // Slot 0 is for the words in no topic's top.
  for (std::uint32_t topic = 0; topic < best.size(); ++topic) {
    for (std::uint32_t rank = 0; rank < top; ++rank) {
      std::uint32_t& slot = slot_of[best[topic][rank]];
      if (slot == 0) slot = static_cast<std::uint32_t>(members.size());
      members.resize(std::max<std::size_t>(members.size(), slot + 1));
      members[slot].push_back({topic, rank});
    }
  }

  // Counts the documents by which of a topic's words they hold, a bit for each.
  const std::size_t subsets = std::size_t{1} << top;
  struct alignas(64) Tally {
    std::vector<std::uint32_t> counts;
    std::vector<std::uint32_t> held;
    std::vector<std::uint32_t> touched;
  };
  // Each worker's counts take 4 KiB a topic.
  const auto workers =
      static_cast<unsigned>(std::clamp<std::size_t>(4096 / best.size(), 1, thread_count(threads)));
  std::vector<Tally> tallies(
      workers, {std::vector<std::uint32_t>(best.size() * subsets), std::vector<std::uint32_t>(best.size())});
  topics::for_each_document(corpus, workers, [&](std::size_t document, unsigned worker) {
    auto& [counts, held, touched] = tallies[worker];
    for (const Pair pair : corpus.document(document)) {
      for (const auto [topic, rank] : members[slot_of[pair.word]]) {
        if (held[topic] == 0) touched.push_back(topic);
        held[topic] |= 1U << rank;
      }
    }
    for (const std::uint32_t topic : touched) ++counts[topic * subsets + std::exchange(held[topic], 0)];
    touched.clear();
  });

  std::vector<double> coherence(best.size());
  const auto documents = static_cast<double>(corpus.documents());
  for (std::size_t topic = 0; topic < best.size() && top > 1; ++topic) {
    // Becomes, for each subset, the documents that hold at least its words.
    std::vector<double> with(subsets);
    for (const Tally& tally : tallies)
      std::transform(with.begin(), with.end(), &tally.counts[topic * subsets], with.begin(), std::plus());
    for (std::size_t bit = 1; bit < subsets; bit *= 2) {
      for (std::size_t subset = 0; subset < subsets; ++subset)
        with[subset] += (subset & bit) == 0 ? with[subset | bit] : 0;
    }
    for (std::size_t a = 1; a < subsets; a *= 2) {
      for (std::size_t b = 1; b < a; b *= 2)
        coherence[topic] += normalised_pmi(with[a | b], with[a], with[b], documents);
    }
    coherence[topic] /= static_cast<double>(top * (top - 1)) / 2;
  }
  return coherence;
}

}  // namespace equirun
