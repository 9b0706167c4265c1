// Clusters of similar documents, from which the topics start.
#include <algorithm>
#include <numeric>
#include <queue>

#include "lib/base/host_math.hpp"
#include "lib/base/parallel.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

struct Sample {
  std::vector<std::size_t> documents;  // In order.
  std::vector<float> weights;          // For clustering.
};

/// Draws distinct documents with probability proportional to their length. Each waits a random time whose rate is its
/// length, and the first are taken (Efraimidis and Spirakis, 2006).
Sample draw_sample(const Problem& problem, std::size_t size) {
  constexpr std::uint64_t sample_stream = 1;
  std::priority_queue<std::pair<float, std::size_t>> first;
  host::RandomBits bits{};
  for (std::size_t document = 0; document < problem.documents(); ++document) {
    if (document % 4 == 0) bits = host::random_bits(problem.options().seed, sample_stream, document / 4);
    const auto length = static_cast<float>(problem.tokens(Part::training, document));
    const float unit = host::random_unit(bits.word[document % 4]);
    // -log(unit) is at least 1 - unit, which spares most logarithms.
    if (length == 0 || (first.size() == size && 1 - unit > first.top().first * length)) continue;
    first.emplace(-host::exact_log(unit) / length, document);
    if (first.size() > size) first.pop();
  }
  Sample sample;
  const float longest_wait = first.empty() ? 0 : first.top().first;
  for (; !first.empty(); first.pop()) sample.documents.push_back(first.top().second);
  std::ranges::sort(sample.documents);
  // A document that was all but sure to be drawn stands for more tokens than the others. Their square root keeps long
  // documents apart, without giving each a topic of its own.
  for (const std::size_t document : sample.documents)
    sample.weights.push_back(std::sqrt(
        std::max(static_cast<float>(problem.tokens(Part::training, document)) * longest_wait, 1.0F)));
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
std::vector<Merge> ward_merges(Matrix distances, std::vector<float> sizes) {
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    for (std::size_t other = 0; other < sizes.size(); ++other)
      distances.row(row)[other] *= 2 * (sizes[row] * sizes[other]) / (sizes[row] + sizes[other]);
  }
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

}  // namespace

std::vector<std::vector<std::size_t>> cluster_sample(const Problem& problem) {
  const std::size_t topics = problem.topics();
  // The cost is quadratic in the sample's size. With very many topics, each starts from one document.
  const std::size_t affordable = std::clamp<std::size_t>(4 * topics, 512, 1536);
  // Some documents are always left out, so that another seed gives other clusters.
  const std::size_t most = divide_up(2 * problem.filled_documents(), 3);
  const auto [sample, weights] = draw_sample(problem, std::max(std::min(affordable, most), topics));
  std::vector<std::size_t> parents(sample.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t member) {
    while (parents[member] != member) member = parents[member] = parents[parents[member]];
    return member;
  };
  if (sample.size() > topics) {
    const std::vector<Merge> merges =
        ward_merges(distances_of({problem, sample}, problem.context().threads), weights);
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

}  // namespace equirun::topics
