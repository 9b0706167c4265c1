// What describes a fitted model's topics: their likeliest words, coherence, diversity and copies.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/data/corpus/windows.hpp"
#include "lib/workloads/topics/model.hpp"

namespace equirun {

namespace {

/// Divides the columns into strips, and for each in parallel calls visit(row, first column, values) with every row in
/// order. Strips are as wide as the threads allow, so that the memory is read in long runs.
template <class Visit>
void for_each_strip(const Matrix& table, unsigned threads, const Visit& visit) {
  const std::size_t workers = std::clamp<std::size_t>(table.values().size() >> 19, 1, thread_count(threads));
  const std::size_t width = round_up(divide_up(table.columns() + (table.columns() == 0), workers), 16);
  constexpr std::size_t ahead = 8;
  // A table on disk is released piece by piece.
  const std::size_t piece = table.on_disk() ? divide_up(1 << 20, width * workers) : table.rows();
  for (std::size_t done = 0; done < table.rows(); done += piece) {
    const std::size_t end = std::min(done + piece, table.rows());
    parallel_for(divide_up(table.columns(), width), threads, [&](std::size_t strip, unsigned /*worker*/) {
      const std::size_t first = strip * width;
      const std::size_t count = std::min(width, table.columns() - first);
      for (std::size_t row = done; row < end; ++row) {
        for (std::size_t at = 0; at < std::min<std::size_t>(count, 256) && row + ahead < end; at += 16)
          __builtin_prefetch(&table.row(row + ahead)[first + at]);
        visit(row, first, table.row(row).subspan(first, count));
      }
    });
    table.release(done, end - done);
  }
}

double normalised_pmi(double both, double first, double second, double documents) {
  if (both == 0) return -1;
  if (both == documents) return 1;
  return std::log(both * documents / (first * second)) / std::log(documents / both);
}

/// Which of a run of documents hold a word.
using Presence = std::array<std::uint64_t, 32>;
constexpr std::size_t presence_documents = 8 * sizeof(Presence);

#ifdef __x86_64__
__attribute__((target("popcnt")))  // In every x86 processor since 2008.
#endif
std::uint32_t
count_both(const Presence& a, const Presence& b) {
  int count = 0;
  for (std::size_t index = 0; index < a.size(); ++index) count += std::popcount(a[index] & b[index]);
  return static_cast<std::uint32_t>(count);
}

/// For each topic, a square of the documents that hold two of its words; the lower triangle is filled.
std::vector<std::uint32_t> count_together(const topics::TopWords& best, const Corpus& corpus,
                                          unsigned threads) {
  const std::size_t top = best.front().size();
  std::vector<std::uint32_t> slot_of(corpus.vocabulary_size);  // Slot 0 is for the words in no topic's top.
  std::uint32_t slots = 1;
  for (const std::vector<std::uint32_t>& words : best) {
    for (const std::uint32_t word : words) slot_of[word] = slot_of[word] != 0 ? slot_of[word] : slots++;
  }
  std::vector<std::vector<Presence>> presences(thread_count(threads));
  std::vector<std::vector<std::uint32_t>> counts(presences.size());
  corpus::for_each_window(corpus.offsets, corpus.pairs, [&](std::size_t first, std::size_t end) {
    parallel_for(divide_up(end - first, presence_documents), threads, [&](std::size_t run, unsigned worker) {
      std::vector<Presence>& present = presences[worker];
      present.assign(slots, {});
      const std::size_t start = first + run * presence_documents;
      for (std::size_t index = 0; index < std::min(presence_documents, end - start); ++index) {
        for (const Pair pair : corpus.document(start + index))
          present[slot_of[pair.word]][index / 64] |= std::uint64_t{1} << index % 64;
      }
      counts[worker].resize(best.size() * top * top);
      for (std::size_t topic = 0; topic < best.size(); ++topic) {
        for (std::size_t a = 0; a < top; ++a) {
          for (std::size_t b = 0; b <= a; ++b) {
            counts[worker][(topic * top + a) * top + b] +=
                count_both(present[slot_of[best[topic][a]]], present[slot_of[best[topic][b]]]);
          }
        }
      }
    });
  });
  std::erase(counts, std::vector<std::uint32_t>());
  return counts.empty() ? std::vector<std::uint32_t>(best.size() * top * top)
                        : corpus::add_up(std::move(counts));
}

/// Pairs each topic with the earlier one that shares the most of its likeliest words, if that is all but two.
std::vector<std::pair<std::size_t, std::size_t>> find_lookalikes(topics::TopWords best, std::size_t words) {
  for (std::vector<std::uint32_t>& own : best) std::ranges::sort(own);
  std::vector<std::vector<std::size_t>> topics_with(words);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::vector<std::uint32_t> rarest;
  std::vector<std::uint32_t> shared;
  for (std::size_t topic = 0; topic < best.size(); ++topic) {
    // Such a topic has one of any three of the words, so the three in the fewest topics are searched.
    rarest = best[topic];
    std::ranges::stable_sort(rarest, {}, [&](std::uint32_t word) { return topics_with[word].size(); });
    std::size_t most = 0;
    std::size_t nearest = 0;
    for (const std::uint32_t word : std::span(rarest).first(std::min<std::size_t>(rarest.size(), 3))) {
      for (const std::size_t other : topics_with[word]) {
        if (most == rarest.size()) break;
        shared.clear();
        std::ranges::set_intersection(best[topic], best[other], std::back_inserter(shared));
        if (shared.size() > most) std::tie(most, nearest) = std::pair(shared.size(), other);
      }
    }
    if (most > 0 && most + 2 >= rarest.size()) pairs.emplace_back(topic, nearest);
    for (const std::uint32_t word : best[topic]) topics_with[word].push_back(topic);
  }
  return pairs;
}

std::vector<double> coherence_of(const topics::TopWords& best, const Corpus& corpus, unsigned threads) {
  const std::size_t top = best.front().size();
  const std::vector<std::uint32_t> together = count_together(best, corpus, threads);
  std::vector<double> coherence(best.size());
  for (std::size_t topic = 0; topic < best.size() && top > 1; ++topic) {
    const auto with = [&](std::size_t a, std::size_t b) { return together[(topic * top + a) * top + b]; };
    for (std::size_t a = 0; a < top; ++a) {
      for (std::size_t b = 0; b < a; ++b)
        coherence[topic] +=
            normalised_pmi(with(a, b), with(a, a), with(b, b), static_cast<double>(corpus.documents()));
    }
    coherence[topic] /= static_cast<double>(top * (top - 1)) / 2;
  }
  return coherence;
}

/// The tokens in a topic's column total.
double tokens_in(const TopicModel& model, double total) {
  return std::max(total - static_cast<float>(model.beta) * static_cast<double>(model.word_topic.rows()), 0.0);
}

/// Gives summaries that say only which topics are empty or copies.
std::vector<TopicSummary> find_unfilled(const TopicModel& model, topics::TopWords best,
                                        const std::vector<double>& totals, unsigned threads) {
  const Matrix& table = model.word_topic;
  std::vector<TopicSummary> summaries(totals.size());
  for (std::size_t topic = 0; topic < totals.size(); ++topic) {
    summaries[topic].empty = totals.size() > 1 && tokens_in(model, totals[topic]) < 1;
    best[topic].resize(summaries[topic].empty ? 0 : std::min(best[topic].size(), coherence_words));
  }
  // The likeliest words alone do not tell a copy: all cells share theirs.
  const auto pairs = find_lookalikes(best, table.rows());
  parallel_for(pairs.size(), threads, [&](std::size_t index, unsigned /*worker*/) {
    const auto [topic, other] = pairs[index];
    double difference = 0;
    const auto add = [&, a = topic, b = other](std::size_t word) {
      difference += std::abs(table.row(word)[a] / totals[a] - table.row(word)[b] / totals[b]) / 2;
    };
    std::ranges::for_each(best[topic], add);
    if (std::exchange(difference, 0) >= 0.1) return;
    for (std::size_t word = 0; word < table.rows() && difference < 0.1; ++word) add(word);
    if (difference < 0.1) summaries[topic].copy_of = other;
  });
  return summaries;
}

}  // namespace

std::vector<double> topics::column_totals(const Matrix& table, unsigned threads) {
  std::vector<double> totals(table.columns());
  for_each_strip(table, threads, [&](std::size_t /*row*/, std::size_t first, std::span<const float> values) {
    std::transform(values.begin(), values.end(), &totals[first], &totals[first], std::plus());
  });
  return totals;
}

std::vector<double> topics::column_totals(const DocumentTopics& table, unsigned threads) {
  const DocumentTopics::ActiveSets* sets = table.active_sets();
  if (sets == nullptr) return column_totals(static_cast<const Matrix&>(table), threads);
  std::vector<double> totals = sets->alpha;
  const double spreads = std::accumulate(sets->spreads.begin(), sets->spreads.end(), 0.0);
  for (double& total : totals) total *= spreads;
  corpus::for_each_row(sets->offsets, sets->counts, [&](std::size_t row, std::span<const float> counts) {
    for (std::size_t slot = 0; slot < counts.size(); ++slot) {
      const std::size_t topic = sets->topics[sets->offsets[row] + slot];
      totals[topic] += counts[slot] - sets->alpha[topic] * (sets->spreads[row] - 1);
    }
  });
  return totals;
}

std::vector<std::vector<std::uint32_t>> top_words(const TopicModel& model, std::size_t top,
                                                  unsigned threads) {
  using Candidate = std::pair<float, std::uint32_t>;  // The weight is negated, so that the best sorts first.
  std::vector<std::vector<Candidate>> heaps(model.topics());
  std::vector<float> least(model.topics(), top == 0 ? HUGE_VALF : -HUGE_VALF);  // Of a full heap.
  const auto offer = [&](std::size_t word, std::size_t topic, float weight) {
    std::vector<Candidate>& heap = heaps[topic];
    if (heap.size() == top) {
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    heap.emplace_back(-weight, static_cast<std::uint32_t>(word));
    std::push_heap(heap.begin(), heap.end());
    if (heap.size() == top) least[topic] = -heap.front().first;
  };
  for_each_strip(model.word_topic, threads,
                 [&](std::size_t word, std::size_t first, std::span<const float> weights) {
                   // Few weights enter a heap, so a vectorised test of many comes first.
                   for (std::size_t done = 0; done < weights.size(); done += 64) {
                     const std::size_t end = std::min(done + 64, weights.size());
                     unsigned any = 0;
                     for (std::size_t at = done; at < end; ++at)
                       any |= weights[at] > least[first + at] ? 1 : 0;
                     for (std::size_t at = done; any != 0 && at < end; ++at) {
                       if (weights[at] > least[first + at]) offer(word, first + at, weights[at]);
                     }
                   }
                 });

  topics::TopWords best(heaps.size());
  for (std::size_t topic = 0; topic < heaps.size(); ++topic) {
    std::sort_heap(heaps[topic].begin(), heaps[topic].end());
    for (const Candidate& candidate : heaps[topic]) best[topic].push_back(candidate.second);
  }
  return best;
}

std::vector<TopicSummary> summarize(const TopicModel& model, std::size_t top, unsigned threads) {
  const Matrix& table = model.word_topic;
  const std::vector<std::vector<std::uint32_t>> best =
      top_words(model, std::max(top, diversity_words), threads);
  const auto first = [&](std::size_t topic, std::size_t count) {
    return std::span(best[topic]).first(std::min(count, table.rows()));
  };
  std::vector<std::uint32_t> topics_with(table.rows());
  for (std::size_t topic = 0; topic < best.size(); ++topic) {
    for (const std::uint32_t word : first(topic, diversity_words)) ++topics_with[word];
  }

  const std::vector<double> totals = topics::column_totals(table, threads);
  const double tokens = std::accumulate(totals.begin(), totals.end(), 0.0, [&](double sum, double total) {
    return sum + tokens_in(model, total);
  });
  std::vector<TopicSummary> summaries = find_unfilled(model, best, totals, threads);
  for (std::size_t topic = 0; topic < summaries.size(); ++topic) {
    summaries[topic].share = tokens > 0 ? tokens_in(model, totals[topic]) / tokens : 0;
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

std::vector<double> topic_coherence(const TopicModel& model, const Corpus& corpus, unsigned threads) {
  require(corpus.vocabulary_size == model.word_topic.rows(), "the corpus has {} words, and the model {}",
          corpus.vocabulary_size, model.word_topic.rows());
  return coherence_of(top_words(model, coherence_words, threads), corpus, threads);
}

std::size_t topics::assess(TopicModel& model, const Corpus& corpus, const TopicModel* earlier,
                           unsigned threads) {
  const TopWords best = top_words(model, coherence_words, threads);
  const std::vector<double> totals = column_totals(model.word_topic, threads);
  model.coherence = coherence_of(best, corpus, threads);
  if (earlier != nullptr && !earlier->coherence.empty()) {
    // A few new documents cannot tell whether an old topic's words go together.
    const std::vector<double> before = column_totals(earlier->word_topic, threads);
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      if (2 * tokens_in(*earlier, before[topic]) > tokens_in(model, totals[topic]))
        model.coherence[topic] = earlier->coherence[topic];
    }
  }
  return std::ranges::count_if(find_unfilled(model, best, totals, threads), &TopicSummary::filled);
}

}  // namespace equirun
