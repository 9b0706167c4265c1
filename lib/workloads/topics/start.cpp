#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

/// The fraction of a topic's tokens that come from its cluster. The rest are spread evenly. Active sets need
/// more, since their first choice sees only each word's leading topics.
double cluster_share(const Problem& problem) {
  return problem.goal() != Goal::fit ? 0 : problem.active() ? 0.6 : 0.2;
}

/// Spreads each word's tokens over the topics in proportion to its pseudo-counts, or evenly if it has none.
std::vector<Start::Fill> spread_words(const Problem& problem) {
  const double even_share = (1 - cluster_share(problem)) / static_cast<double>(problem.topics());
  const Matrix& pseudo_counts = problem.pseudo_counts();
  std::vector<Start::Fill> fills(problem.words());
  const auto spread = [&](std::size_t word) {
    const auto count = static_cast<double>(problem.word_counts()[word]);
    const std::span<const float> row =
        pseudo_counts.rows() == 0 ? std::span<const float>() : pseudo_counts.row(word);
    if (const double known = std::accumulate(row.begin(), row.end(), 0.0); known > 0) {
      fills[word].known = static_cast<float>(1 + count / known);
    } else {
      fills[word].even = static_cast<float>(even_share * count);
    }
  };
  parallel_for_each(problem.words(), pseudo_counts.rows() == 0 ? 1 : problem.context().threads, spread);
  return fills;
}

/// Documents, each with its weight.
using Members = std::vector<std::pair<std::size_t, double>>;

/// The share of a document's tokens that are among `words`.
double seed_density(const Problem& problem, std::size_t document, const std::vector<std::uint32_t>& words) {
  const std::span<const Pair> pairs = problem.corpus().document(document);
  double found = 0;
  for (const std::uint32_t word : words) {
    const auto pair = std::ranges::lower_bound(pairs, word, {}, &Pair::word);
    if (pair != pairs.end() && pair->word == word) found += pair->count;
  }
  const std::uint64_t tokens =
      problem.tokens(Part::training, document) + problem.tokens(Part::held_out, document);
  return found == 0 ? 0 : found / static_cast<double>(tokens);
}

/// A seeded topic starts from the documents that hold its words. It replaces the cluster with the most of them.
std::vector<Members> members_of_topics(const Problem& problem) {
  std::vector<std::vector<std::size_t>> clusters = cluster_sample(problem);
  std::vector<Members> topics(problem.topics());
  for (std::size_t topic = 0; topic < problem.seeds().size(); ++topic) {
    const auto density = [&](std::size_t document) {
      return seed_density(problem, document, problem.seeds()[topic]);
    };
    for_each_document(problem.corpus(), 1, [&](std::size_t document, unsigned /*worker*/) {
      if (const double weight = density(document); weight > 0) topics[topic].emplace_back(document, weight);
    });
    if (topics[topic].empty()) continue;
    clusters.erase(std::ranges::max_element(clusters, {}, [&](const std::vector<std::size_t>& cluster) {
      double total = 0;
      for (const std::size_t document : cluster) total += density(document);
      return total / static_cast<double>(cluster.size());
    }));
  }
  auto cluster = clusters.begin();
  for (Members& members : topics) {
    if (!members.empty()) continue;
    for (const std::size_t document : *cluster++) members.emplace_back(document, 1);
  }
  return topics;
}

/// The counts of each topic's cluster. Each has a random factor, so that topics differ even if their clusters do not.
std::vector<Start::Cell> cluster_counts(const Problem& problem) {
  constexpr std::uint64_t noise_stream = 0;
  const std::vector<Members> topics = members_of_topics(problem);
  const double tokens = cluster_share(problem) * static_cast<double>(problem.tokens(Part::training)) /
                        static_cast<double>(topics.size());
  const unsigned workers = std::min(thread_count(problem.context().threads), 8U);
  std::vector<std::vector<float>> counts(workers);  // By word, and zero between topics.
  std::vector<std::vector<Start::Cell>> cells(topics.size());
  parallel_for(topics.size(), workers, [&](std::size_t topic, unsigned worker) {
    std::vector<float>& own = counts[worker];
    own.resize(problem.words());
    double total = 0;
    for (const auto& [document, weight] : topics[topic]) {
      total += weight * static_cast<double>(problem.tokens(Part::training, document));
      problem.for_each_pair(Part::training, document, [&, scale = weight](auto word, auto count) {
        if (own[word] == 0) cells[topic].push_back({word, static_cast<std::uint32_t>(topic), 0});
        own[word] += static_cast<float>(scale * count);
      });
      problem.corpus().release(document, document + 1);
    }
    host::RandomBits bits{};
    for (std::size_t index = 0; Start::Cell & cell : cells[topic]) {
      if (index % 4 == 0)
        bits = host::random_bits(problem.options().seed, noise_stream, topic << 32 | index / 4);
      const double factor = 0.5 + host::random_unit(bits.word[index++ % 4]);
      cell.count = static_cast<float>(factor * tokens / total * std::exchange(own[cell.word], 0));
    }
  });
  std::vector<Start::Cell> all;
  for (const std::vector<Start::Cell>& more : cells) all.insert(all.end(), more.begin(), more.end());
  return all;
}

/// The document that holds a training pair.
std::size_t document_of(const Problem& problem, std::uint64_t pair) {
  return problem.last_document_where(
      [&](std::size_t d) { return problem.pairs_before(Part::training, d) <= pair; });
}

void write_start_shares(Trainer& trainer) {
  const Problem& problem = trainer.problem;
  const std::size_t topics = problem.topics();
  Matrix of_words(problem.words(), topics);
  trainer.for_pieces(of_words.values(),
                     [&](std::size_t first, auto rows) { trainer.read(Table::words, first, rows); });
  of_words = normalize_rows(std::move(of_words));
  trainer.write_all(Table::shares, [&](std::size_t first, std::span<double> rows) {
    const std::size_t count = rows.size() / topics;
    if (!trainer.holds(Table::shares, {first, first + count})) return;
    trainer.for_rows(count, topics, [&](std::size_t from, std::size_t end) {
      std::size_t document = document_of(problem, first + from);
      for (std::uint64_t pair = problem.pairs_before(Part::training, document); pair < first + end;
           ++document) {
        problem.for_each_pair(Part::training, document, [&](auto word, auto) {
          if (pair >= first + from && pair < first + end)
            std::ranges::copy(of_words.row(word), &rows[(pair - first) * topics]);
          ++pair;
        });
      }
    });
    problem.corpus().release(document_of(problem, first), document_of(problem, first + count - 1) + 1);
  });
}

}  // namespace

Start make_start(const Problem& problem) {
  return {spread_words(problem),
          problem.goal() == Goal::fit ? cluster_counts(problem) : std::vector<Start::Cell>()};
}

void start(Trainer& trainer, const Start& from) {
  trainer.start(from);
  if (trainer.problem.collapsed()) write_start_shares(trainer);
  trainer.prepare(trainer.problem.first_priors());
}

}  // namespace equirun::topics
