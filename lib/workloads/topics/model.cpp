#include <algorithm>
#include <bit>
#include <cmath>
#include <equirun/topics.hpp>
#include <numeric>
#include <utility>

#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/data/corpus/word_name.hpp"
#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/problem.hpp"

namespace equirun {

namespace {

template <class RowName>
std::optional<std::string> first_in(const Matrix& a, const Matrix& b, const RowName& row_name) {
  require(a.rows() == b.rows() && a.columns() == b.columns(),
          "cannot compare a table of {} x {} with one of {} x {}", a.rows(), a.columns(), b.rows(),
          b.columns());
  for (std::size_t index = 0; index < a.values().size(); ++index) {
    const float x = a.values()[index];
    const float y = b.values()[index];
    const auto x_bits = std::bit_cast<std::uint32_t>(x);
    const auto y_bits = std::bit_cast<std::uint32_t>(y);
    if (x_bits != y_bits) {
      return fmt::format("the weight of {} in topic {}: {} (0x{:08x}) against {} (0x{:08x})",
                         row_name(index / a.columns()), index % a.columns(), x, x_bits, y, y_bits);
    }
  }
  return std::nullopt;
}

std::string document_at(std::size_t row) {
  return fmt::format("document {}", row + 1);
}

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

std::string_view workload_name(TopicMethod method) {
  return method == TopicMethod::plsa_sparse || method == TopicMethod::plsa_dense ? "plsa" : "lda";
}

std::string_view method_name(TopicMethod method) {
  constexpr std::array<std::string_view, topic_methods.size()> names{"stream", "cvb", "cvb0", "sparse",
                                                                     "dense"};
  return names.at(static_cast<std::size_t>(method));
}

std::string TopicModel::word_name(std::size_t word) const {
  return corpus::word_name(words, first_word_id, word);
}

void TopicModel::validate() const {
  const auto positive = [](double value) { return value > 0 && std::isfinite(value); };
  require(!word_topic.values().empty() && (words.empty() || words.size() == word_topic.rows()),
          "the model's vocabulary and its table differ in size");
  require(alpha.size() == topics() && (coherence.empty() || coherence.size() == topics()),
          "the model's alpha or coherence is not of {} topics", topics());
  require(std::ranges::all_of(word_topic.values(), positive) && std::ranges::all_of(alpha, positive) &&
              positive(beta),
          "a weight or a prior of the model is not a positive number");
}

KnownWords known_words(const TopicModel& model, bool grow) {
  return {static_cast<std::uint32_t>(model.word_topic.rows()), model.words, model.first_word_id, model.filter,
          grow};
}

std::vector<std::vector<std::uint32_t>> top_words(const TopicModel& model, std::size_t top) {
  using Candidate = std::pair<float, std::uint32_t>;  // The weight is negated, so that the best sorts first.
  const Matrix& table = model.word_topic;
  std::vector<std::vector<Candidate>> heaps(model.topics());
  for (std::uint32_t word = 0; word < table.rows() && top > 0; ++word) {
    for (std::size_t topic = 0; topic < heaps.size(); ++topic) {
      std::vector<Candidate>& heap = heaps[topic];
      const Candidate candidate{-table.row(word)[topic], word};
      if (heap.size() == top) {
        if (candidate > heap.front()) continue;
        std::pop_heap(heap.begin(), heap.end());
        heap.pop_back();
      }
      heap.push_back(candidate);
      std::push_heap(heap.begin(), heap.end());
    }
  }

  std::vector<std::vector<std::uint32_t>> best(heaps.size());
  for (std::size_t topic = 0; topic < heaps.size(); ++topic) {
    std::sort_heap(heaps[topic].begin(), heaps[topic].end());
    for (const Candidate& candidate : heaps[topic]) best[topic].push_back(candidate.second);
  }
  return best;
}

std::vector<TopicSummary> summarize(const TopicModel& model, std::size_t top) {
  const Matrix& table = model.word_topic;
  const std::vector<std::vector<std::uint32_t>> best = top_words(model, std::max(top, diversity_words));
  const auto first = [&](std::size_t topic, std::size_t count) {
    return std::span(best[topic]).first(std::min(count, table.rows()));
  };
  std::vector<std::uint32_t> topics_with(table.rows());
  for (std::size_t topic = 0; topic < best.size(); ++topic) {
    for (const std::uint32_t word : first(topic, diversity_words)) ++topics_with[word];
  }

  const std::vector<double> totals = topics::column_totals(table);
  const double prior = static_cast<float>(model.beta) * static_cast<double>(table.rows());
  const auto tokens_of = [&](double total) { return std::max(total - prior, 0.0); };
  const double tokens = std::accumulate(totals.begin(), totals.end(), 0.0,
                                        [&](double sum, double total) { return sum + tokens_of(total); });
  std::vector<TopicSummary> summaries(model.topics());
  for (std::size_t topic = 0; topic < summaries.size(); ++topic) {
    summaries[topic].share = tokens > 0 ? tokens_of(totals[topic]) / tokens : 0;
    for (const std::uint32_t word : first(topic, top)) {
      summaries[topic].words.push_back(model.word_name(word));
      summaries[topic].probabilities.push_back(static_cast<float>(table.row(word)[topic] / totals[topic]));
    }
    if (!model.coherence.empty()) summaries[topic].coherence = model.coherence[topic];
    const auto likeliest = first(topic, diversity_words);
    const auto own =
        std::ranges::count_if(likeliest, [&](std::uint32_t word) { return topics_with[word] == 1; });
    summaries[topic].diversity = static_cast<double>(own) / static_cast<double>(likeliest.size());
  }
  return summaries;
}

TopicQuality mean_quality(const std::vector<TopicSummary>& topics) {
  const auto count = static_cast<double>(topics.size());
  TopicQuality mean;
  for (const TopicSummary& topic : topics) {
    if (topic.coherence) mean.coherence = mean.coherence.value_or(0) + *topic.coherence / count;
    mean.diversity += topic.diversity / count;
  }
  return mean;
}

Matrix normalize_columns(Matrix weights) {
  const std::vector<double> totals = topics::column_totals(weights);
  for (std::size_t index = 0; index < weights.rows(); ++index) {
    const std::span<float> row = weights.row(index);
    std::transform(row.begin(), row.end(), totals.begin(), row.begin(),
                   [](float weight, double total) { return static_cast<float>(weight / total); });
  }
  return weights;
}

Matrix normalize_rows(Matrix weights) {
  for (std::size_t index = 0; index < weights.rows(); ++index) {
    const std::span<float> row = weights.row(index);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (float& weight : row) weight = static_cast<float>(weight / total);
  }
  return weights;
}

std::optional<std::string> first_difference(const TopicFit& a, const TopicFit& b) {
  const TopicTraining& x = a.model.training;
  const TopicTraining& y = b.model.training;
  if (x.iterations != y.iterations)
    return fmt::format("the number of sweeps: {} against {}", x.iterations, y.iterations);
  const auto word_at = [&](std::size_t word) { return fmt::format("word '{}'", a.model.word_name(word)); };
  if (auto found = first_in(a.model.word_topic, b.model.word_topic, word_at)) return found;
  if (auto found = first_in(a.doc_topic, b.doc_topic, document_at)) return found;
  if (x.training_perplexity != y.training_perplexity) {
    return fmt::format("the training perplexity: {} against {}", x.training_perplexity,
                       y.training_perplexity);
  }
  if (x.perplexity != y.perplexity) {
    return fmt::format("the held-out perplexity: {} against {}", x.perplexity.value_or(0),
                       y.perplexity.value_or(0));
  }
  return std::nullopt;
}

std::optional<std::string> first_difference(const TopicInference& a, const TopicInference& b) {
  return first_in(a.doc_topic, b.doc_topic, document_at);
}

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

  // For each topic, a histogram of the documents by the bit mask of its top words that they hold.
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
    // A sum over supersets turns this into the number of documents that hold at least each subset's words.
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
