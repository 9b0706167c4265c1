#include "lib/workloads/topics/start.hpp"

#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"
#include "lib/workloads/topics/clusters.hpp"
#include "lib/workloads/topics/column_totals.hpp"

namespace equirun::topics {

namespace {

constexpr std::uint64_t noise_stream = 0;

// Of a topic's tokens, those that come from its documents. The others are spread evenly, but for some noise.
constexpr double shaped_share = 0.2;
constexpr double noise = 0.1;

/// Each word's tokens, spread as its base counts are, or if it has none evenly.
Matrix spread_words(const Problem& problem) {
  const std::size_t topics = problem.topics();
  const std::vector<std::uint64_t> counts = problem.word_counts();
  const double beta = problem.first_priors().beta;
  Matrix table(problem.words(), topics);
  parallel_for_each(problem.words(), problem.context().threads, [&](std::size_t word) {
    const auto count = static_cast<double>(counts[word]);
    const std::span<const float> base =
        problem.base().rows() == 0 ? std::span<const float>() : problem.base().row(word);
    if (const double known = std::accumulate(base.begin(), base.end(), 0.0); known > 0) {
      std::ranges::transform(base, table.row(word).begin(), [&](float value) {
        return static_cast<float>(beta + value * (1 + count / known));
      });
      return;
    }
    const double scale = (1 - shaped_share) * count / static_cast<double>(topics);
    host::RandomBits bits{};
    for (std::size_t topic = 0; topic < topics; ++topic) {
      if (topic % 4 == 0) {
        bits = host::random_bits(problem.options().seed, noise_stream,
                                 (word * TopicOptions::max_topics + topic) / 4);
      }
      table.row(word)[topic] =
          static_cast<float>(beta + scale * (1 + noise * (2 * host::random_unit(bits.word[topic % 4]) - 1)));
    }
  });
  return table;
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

/// A seeded topic starts from the documents that hold its words, in place of the group that is richest in them.
std::vector<Members> members_of_topics(const Problem& problem) {
  std::vector<std::vector<std::size_t>> groups = cluster_sample(problem);
  std::vector<Members> topics(problem.topics());
  for (std::size_t topic = 0; topic < problem.seeds().size(); ++topic) {
    const auto density = [&](std::size_t document) {
      return seed_density(problem, document, problem.seeds()[topic]);
    };
    for_each_document(problem.corpus(), 1, [&](std::size_t document, unsigned /*worker*/) {
      if (const double weight = density(document); weight > 0) topics[topic].emplace_back(document, weight);
    });
    if (topics[topic].empty()) continue;
    groups.erase(std::ranges::max_element(groups, {}, [&](const std::vector<std::size_t>& group) {
      double total = 0;
      for (const std::size_t document : group) total += density(document);
      return total / static_cast<double>(group.size());
    }));
  }
  auto group = groups.begin();
  for (Members& members : topics) {
    if (!members.empty()) continue;
    for (const std::size_t document : *group++) members.emplace_back(document, 1);
  }
  return topics;
}

void shape_topics(const Problem& problem, Matrix& table) {
  const std::vector<Members> topics = members_of_topics(problem);
  const double tokens =
      shaped_share * static_cast<double>(problem.tokens(Part::training)) / static_cast<double>(topics.size());
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    double total = 0;
    for (const auto& [document, weight] : topics[topic])
      total += weight * static_cast<double>(problem.tokens(Part::training, document));
    for (const auto& [document, weight] : topics[topic]) {
      const double scale = tokens * weight / total;
      problem.for_each_pair(Part::training, document, [&](auto word, auto count) {
        table.row(word)[topic] += static_cast<float>(scale * count);
      });
      problem.corpus().release(document, document + 1);
    }
  }
}

void write_start_documents(Trainer& trainer) {
  const Problem& problem = trainer.problem;
  const std::size_t topics = problem.topics();
  trainer.write_all(Table::documents, [&](std::size_t first, std::span<double> rows) {
    if (!trainer.holds(Table::documents, {first, first + rows.size() / topics})) return;
    trainer.for_rows(rows.size() / topics, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) {
        const double each =
            static_cast<double>(problem.tokens(Part::training, first + row)) / static_cast<double>(topics);
        std::ranges::transform(problem.first_priors().alpha, &rows[row * topics],
                               [&](double alpha) { return alpha + each; });
      }
    });
  });
}

/// The document that holds a training pair.
std::size_t document_of(const Problem& problem, std::uint64_t pair) {
  return problem.last_document_where(
      [&](std::size_t d) { return problem.pairs_before(Part::training, d) <= pair; });
}

void write_start_shares(Trainer& trainer, const Matrix& of_words) {
  const Problem& problem = trainer.problem;
  const std::size_t topics = problem.topics();
  trainer.write_all(Table::shares, [&](std::size_t first, std::span<double> rows) {
    const std::size_t count = rows.size() / topics;
    if (!trainer.holds(Table::shares, {first, first + count})) return;
    trainer.for_rows(count, [&](std::size_t from, std::size_t end) {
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

void write_start_words(Trainer& trainer, const Matrix& table) {
  trainer.write_all(Table::words, [&](std::size_t first, std::span<double> rows) {
    std::copy_n(&table.values()[first * table.columns()], rows.size(), rows.begin());
  });
  trainer.write(Table::inverse_totals, 0, reciprocals(column_totals(table)));
}

}  // namespace

void start(Trainer& trainer) {
  const Problem& problem = trainer.problem;
  write_start_documents(trainer);
  if (problem.goal() == Goal::infer) {
    write_start_words(trainer, problem.model()->word_topic);
  } else {
    Matrix table = spread_words(problem);
    if (problem.goal() == Goal::fit) shape_topics(problem, table);
    write_start_words(trainer, table);
    if (problem.collapsed()) write_start_shares(trainer, normalize_rows(std::move(table)));
  }
  trainer.take_up(problem.first_priors());
}

}  // namespace equirun::topics
