#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "lib/base/parallel.hpp"
#include "lib/data/store/rows.hpp"
#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

/// A word's probability p in a topic.
struct TopicProbability {
  std::uint32_t topic;
  float p;
  double p_log_p;
};

/// A row for each topic, and as many columns.
using Square = std::vector<std::vector<double>>;

/// The least power of two, or 0, that leaves at most `max_terms` pairs of topics that both hold a word.
float affordable_cutoff(const Matrix& table, const std::vector<double>& totals, std::uint64_t max_terms) {
  constexpr unsigned fraction_bits = 23;
  constexpr unsigned exponents = 128;  // Of the floats from 0 to 1.
  std::array<std::uint64_t, exponents> terms{};
  for (std::size_t word = 0; word < table.rows(); ++word) {
    std::array<std::uint32_t, exponents> with{};
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      const auto p = static_cast<float>(table.row(word)[topic] / totals[topic]);
      ++with.at(std::bit_cast<std::uint32_t>(p) >> fraction_bits);
    }
    std::uint64_t holders = 0;
    for (unsigned exponent = exponents; exponent-- > 0;) {
      holders += with[exponent];
      terms[exponent] += holders * (holders - 1) / 2;
    }
  }
  const auto too_many = std::ranges::count_if(terms, [&](std::uint64_t count) { return count > max_terms; });
  return std::bit_cast<float>(static_cast<std::uint32_t>(too_many) << fraction_bits);
}

/// A row for each word. A last one pools what lies below the cutoff, which is mostly the prior that all topics share.
store::Rows<TopicProbability> sparse_probabilities(const Matrix& table, const std::vector<double>& totals,
                                                   float cutoff) {
  store::Rows<TopicProbability> by_word;
  const auto hold = [&](std::uint32_t topic, float p) {
    if (p > 0) by_word.items.push_back({topic, p, p * std::log2(double{p})});
  };
  std::vector<double> pooled(totals.size());
  for (std::size_t word = 0; word < table.rows(); ++word) {
    for (std::uint32_t topic = 0; topic < totals.size(); ++topic) {
      const auto p = static_cast<float>(table.row(word)[topic] / totals[topic]);
      if (p >= cutoff)
        hold(topic, p);
      else
        pooled[topic] += p;
    }
    by_word.end_row();
  }
  for (std::uint32_t topic = 0; topic < totals.size(); ++topic)
    hold(topic, static_cast<float>(pooled[topic]));
  by_word.end_row();
  return by_word;
}

/// One minus the Jensen-Shannon divergence. Summed this way round, a word that either topic lacks adds nothing.
Square topic_overlaps(const store::Rows<TopicProbability>& by_word, std::size_t count, unsigned threads) {
  Square overlaps(count, std::vector<double>(count));
  const unsigned stripes = thread_count(threads);
  parallel_for(stripes, threads, [&](std::size_t stripe, unsigned /*worker*/) {
    for (std::size_t word = 0; word < by_word.size(); ++word) {
      const std::span<const TopicProbability> holders = by_word[word];
      for (std::size_t place = 0; place < holders.size(); ++place) {
        const TopicProbability a = holders[place];
        if (a.topic % stripes != stripe) continue;
        for (const TopicProbability& b : holders.first(place)) {
          const double both = double{a.p} + b.p;
          overlaps[a.topic][b.topic] += (both * std::log2(both) - a.p_log_p - b.p_log_p) / 2;
        }
      }
    }
  });
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < a; ++b) overlaps[b][a] = overlaps[a][b];
    overlaps[a][a] = 1;
  }
  return overlaps;
}

std::vector<TopicMap::Neighbour> nearest_to(std::size_t topic, const std::vector<double>& overlaps) {
  std::vector<TopicMap::Neighbour> others;
  for (std::uint32_t other = 0; other < overlaps.size(); ++other) {
    if (other != topic) others.push_back({other, std::sqrt(std::max(1 - overlaps[other], 0.0))});
  }
  std::vector<TopicMap::Neighbour> nearest(std::min(others.size(), TopicMap::neighbours));
  std::ranges::partial_sort_copy(others, nearest, [](const auto& a, const auto& b) {
    return std::pair(a.distance, a.topic) < std::pair(b.distance, b.topic);
  });
  return nearest;
}

/// Double centring, as in classical multidimensional scaling: turns the overlaps into a Gram matrix.
void double_centre(Square& square) {
  const auto mean_of = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  std::vector<double> means(square.size());
  std::ranges::transform(square, means.begin(), mean_of);
  const double mean = mean_of(means);
  for (std::size_t a = 0; a < square.size(); ++a) {
    for (std::size_t b = 0; b < square.size(); ++b)
      square[a][b] = (square[a][b] - means[a] - means[b] + mean) / 2;
  }
}

double dot_of(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Finds the coordinates on the first principal axis by power iteration, and deflates `products`. It converges slowly
/// only when eigenvalues are nearly equal, and then any blend of their axes serves as well.
std::vector<double> take_principal_axis(Square& products, std::minstd_rand& random, unsigned threads) {
  constexpr double no_width = 1e-9;
  constexpr std::size_t rows_per_task = 256;
  const std::size_t count = products.size();
  std::vector<double> axis(count);
  std::vector<double> next(count);
  for (double& value : axis) value = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;

  double width = 0;
  const std::size_t steps = std::clamp<std::size_t>((std::size_t{1} << 28) / (count * count), 50, 5000);
  for (std::size_t step = 0; step < steps; ++step) {
    parallel_for(divide_up(count, rows_per_task), threads, [&](std::size_t task, unsigned /*worker*/) {
      for (std::size_t row = task * rows_per_task; row < std::min((task + 1) * rows_per_task, count); ++row)
        next[row] = dot_of(products[row], axis);
    });
    width = std::sqrt(dot_of(next, next));
    if (width < no_width) return std::vector<double>(count);
    double change = 0;
    for (std::size_t row = 0; row < count; ++row) {
      change = std::max(change, std::abs(next[row] / width - axis[row]));
      axis[row] = next[row] / width;
    }
    if (change < 1e-8) break;
  }

  for (double& value : axis) value *= std::sqrt(width);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < count; ++b) products[a][b] -= axis[a] * axis[b];
  }
  return axis;
}

}  // namespace

TopicMap map_topics(const TopicModel& model, unsigned threads, std::uint64_t max_terms) {
  const std::size_t count = model.topics();
  // Among thousands of topics, a fixed allowance would go on the few words that all of them hold.
  if (max_terms == 0) max_terms = std::max<std::uint64_t>(std::uint64_t{1} << 27, 32 * count * count);
  const std::vector<double> totals = topics::column_totals(model.word_topic);
  const float cutoff = affordable_cutoff(model.word_topic, totals, max_terms);
  Square square = topic_overlaps(sparse_probabilities(model.word_topic, totals, cutoff), count, threads);

  TopicMap map{.places = std::vector<TopicMap::Place>(count), .cutoff = cutoff};
  for (std::size_t topic = 0; topic < count; ++topic)
    map.places[topic].nearest = nearest_to(topic, square[topic]);

  double_centre(square);
  double scatter = 0;
  for (std::size_t topic = 0; topic < count; ++topic) scatter += square[topic][topic];
  std::minstd_rand random;
  const std::vector<double> x = take_principal_axis(square, random, threads);
  const std::vector<double> y = take_principal_axis(square, random, threads);
  for (std::size_t topic = 0; topic < count; ++topic) {
    map.places[topic].x = x[topic];
    map.places[topic].y = y[topic];
  }
  const double kept = dot_of(x, x) + dot_of(y, y);
  if (kept > 0 && kept < scatter) map.explained = kept / scatter;
  return map;
}

}  // namespace equirun
