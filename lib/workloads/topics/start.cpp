#include <algorithm>
#include <numeric>

#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"
#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

/// Draws distinct documents with probability proportional to their length, and returns them sorted.
std::vector<std::size_t> draw_sample(const Problem& problem, std::size_t size) {
  constexpr std::uint64_t sample_stream = 1;
  std::vector<std::size_t> sample;
  // The draws are limited, since the corpus may have fewer than `size` documents.
  for (std::uint64_t draw = 0; draw < 4 * size && sample.size() < size; ++draw) {
    const host::RandomBits bits = host::random_bits(problem.options().seed, sample_stream, draw);
    const std::uint64_t token =
        (std::uint64_t{bits.word[0]} << 32 | bits.word[1]) % problem.tokens(Part::training);
    const std::size_t document = problem.last_document_where(
        [&](std::size_t d) { return problem.tokens_before(Part::training, d) <= token; });
    const auto place = std::ranges::lower_bound(sample, document);
    if (place == sample.end() || *place != document) sample.insert(place, document);
  }
  return sample;
}

struct Weighted {
  std::uint32_t index;
  float weight;
};

/// The sample's tf-idf vectors, of length 1, over the words that more than one of its documents has.
struct Vectors {
  Vectors(const Problem& problem, const std::vector<std::size_t>& sample)
      : rows(sample.size()), starts(problem.words() + 1) {
    std::vector<std::uint32_t> document_frequency(problem.words());
    for (std::size_t row = 0; row < sample.size(); ++row) {
      problem.for_each_pair(Part::training, sample[row], [&](auto word, auto count) {
        rows[row].push_back({word, std::sqrt(static_cast<float>(count))});
        ++document_frequency[word];
      });
      problem.corpus().release(sample[row], sample[row] + 1);
    }
    std::vector<float> idf(sample.size() + 1);
    for (std::size_t count = 2; count < sample.size(); ++count)
      idf[count] = host::exact_log(static_cast<float>(sample.size()) / static_cast<float>(count));
    for (std::vector<Weighted>& row : rows) {
      float squares = 0;
      for (auto& [word, weight] : row) {
        weight *= idf[document_frequency[word]];
        squares += weight * weight;
      }
      std::erase_if(row, [](Weighted each) { return each.weight == 0; });
      for (auto& [word, weight] : row) {
        weight /= std::sqrt(squares);
        ++starts[word];
      }
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    by_word.resize(starts.back());
    for (auto row = narrow<std::uint32_t>(rows.size()); row-- > 0;) {
      for (const auto [word, weight] : rows[row]) by_word[--starts[word]] = {row, weight};
    }
  }

  std::vector<std::vector<Weighted>> rows;
  std::vector<std::size_t> starts;  // Where each word begins in `by_word`, whose rows ascend.
  std::vector<Weighted> by_word;
};

/// The matrix of cosine distances.
Matrix distances_of(const Vectors& vectors, unsigned threads) {
  const std::size_t count = vectors.rows.size();
  Matrix distances(count, count);
  parallel_for(count, threads, [&](std::size_t row, unsigned /*worker*/) {
    const std::span<float> out = distances.row(row);
    std::ranges::fill(out, 1.0F);
    for (const auto [word, weight] : vectors.rows[row]) {
      for (const Weighted* other = &vectors.by_word[vectors.starts[word]]; other->index < row; ++other)
        out[other->index] -= weight * other->weight;
    }
  });
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < row; ++column)
      distances.row(column)[row] = distances.row(row)[column];
  }
  return distances;
}

struct Merge {
  float cost;
  std::size_t kept;
  std::size_t absorbed;
};

/// All the merges of Ward's method, cheapest first, by the nearest-neighbour chain algorithm.
std::vector<Merge> ward_merges(Matrix distances) {
  std::vector<float> sizes(distances.rows(), 1);
  std::vector<std::size_t> alive(distances.rows());
  std::iota(alive.begin(), alive.end(), 0);
  std::vector<Merge> merges;
  for (std::vector<std::size_t> chain; alive.size() > 1;) {
    if (chain.empty()) chain.push_back(alive.front());
    const std::size_t last = chain.back();
    const std::span<float> from_last = distances.row(last);
    // A tie goes to the chain's previous link, so that the chain ends.
    const std::size_t before = chain.size() > 1 ? chain[chain.size() - 2] : last;
    std::size_t nearest = before;
    for (const std::size_t other : alive) {
      if (other != last && (nearest == last || from_last[other] < from_last[nearest])) nearest = other;
    }
    if (nearest != before) {
      chain.push_back(nearest);
      continue;
    }
    const float cost = from_last[before];
    merges.push_back({cost, last, before});
    chain.resize(chain.size() - 2);
    std::erase(alive, before);
    for (const std::size_t other : alive) {
      const float from_before = distances.row(before)[other];
      const float merged = ((sizes[last] + sizes[other]) * from_last[other] +
                            (sizes[before] + sizes[other]) * from_before - sizes[other] * cost) /
                           (sizes[last] + sizes[before] + sizes[other]);
      // The Lance-Williams update. Rounding could put a merged cluster closer than both its parts, and make the chain a
      // cycle.
      distances.row(other)[last] = from_last[other] =
          std::max(merged, std::min(from_last[other], from_before));
    }
    sizes[last] += sizes[before];
  }
  std::ranges::stable_sort(merges, {}, &Merge::cost);
  return merges;
}

/// Clusters a sample of documents by Ward's method on their tf-idf vectors. Returns a cluster for each topic, the
/// largest first. If the sample is too small for that, some repeat.
std::vector<std::vector<std::size_t>> cluster_sample(const Problem& problem) {
  const std::size_t topics = problem.topics();
  // The cost is quadratic in the sample's size. With very many topics, each starts from one document.
  const std::size_t size = std::max(std::clamp<std::size_t>(4 * topics, 512, 1536), topics);
  const std::vector<std::size_t> sample = draw_sample(problem, size);
  std::vector<std::size_t> parents(sample.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t member) {
    while (parents[member] != member) member = parents[member] = parents[parents[member]];
    return member;
  };
  if (sample.size() > topics) {
    const std::vector<Merge> merges = ward_merges(distances_of({problem, sample}, problem.context().threads));
    for (const Merge& merge : std::span(merges).first(sample.size() - topics))
      parents[root_of(merge.absorbed)] = root_of(merge.kept);
  }

  std::vector<std::vector<std::size_t>> clusters(sample.size());
  for (std::size_t member = 0; member < sample.size(); ++member)
    clusters[root_of(member)].push_back(sample[member]);
  std::ranges::stable_sort(clusters, std::greater(), &std::vector<std::size_t>::size);
  clusters.resize(topics);
  for (std::size_t topic = sample.size(); topic < topics; ++topic)
    clusters[topic] = clusters[topic - sample.size()];
  return clusters;
}

constexpr std::uint64_t noise_stream = 0;

// The fraction of a topic's tokens that come from its cluster. The rest are uniform, with some noise.
constexpr double cluster_share = 0.2;
constexpr double noise = 0.1;

/// Spreads each word's tokens over the topics in proportion to its pseudo-counts, or evenly if it has none.
Matrix spread_words(const Problem& problem) {
  const std::size_t topics = problem.topics();
  const std::vector<std::uint64_t> counts = problem.word_counts();
  const double beta = problem.first_priors().beta;
  Matrix table(problem.words(), topics);
  parallel_for_each(problem.words(), problem.context().threads, [&](std::size_t word) {
    const auto count = static_cast<double>(counts[word]);
    const std::span<const float> pseudo_counts =
        problem.pseudo_counts().rows() == 0 ? std::span<const float>() : problem.pseudo_counts().row(word);
    if (const double known = std::accumulate(pseudo_counts.begin(), pseudo_counts.end(), 0.0); known > 0) {
      std::ranges::transform(pseudo_counts, table.row(word).begin(), [&](float value) {
        return static_cast<float>(beta + value * (1 + count / known));
      });
      return;
    }
    const double scale = (1 - cluster_share) * count / static_cast<double>(topics);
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

void add_cluster_counts(const Problem& problem, Matrix& table) {
  const std::vector<Members> topics = members_of_topics(problem);
  const double tokens = cluster_share * static_cast<double>(problem.tokens(Part::training)) /
                        static_cast<double>(topics.size());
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
    if (problem.goal() == Goal::fit) add_cluster_counts(problem, table);
    write_start_words(trainer, table);
    if (problem.collapsed()) write_start_shares(trainer, normalize_rows(std::move(table)));
  }
  trainer.prepare(problem.first_priors());
}

}  // namespace equirun::topics
