#include "lib/topics/start.hpp"

#include <algorithm>

#include "lib/kernels/host_math.hpp"
#include "lib/support/parallel.hpp"

namespace equirun::topics {

namespace {

enum Stream : std::uint64_t { noise_stream, seed_stream };

std::vector<std::uint64_t> word_counts(const Problem& problem) {
  const std::size_t parts = std::min(thread_count(problem.options().threads), 8U);
  std::vector<std::vector<std::uint64_t>> counts(parts, std::vector<std::uint64_t>(problem.words()));
  parallel_for(parts, problem.options().threads, [&](std::size_t part, unsigned /*worker*/) {
    for (std::size_t d = problem.documents() * part / parts; d < problem.documents() * (part + 1) / parts;
         ++d) {
      problem.for_each_pair(Part::training, d, [&](auto word, auto count) { counts[part][word] += count; });
    }
  });
  for (std::size_t part = 1; part < parts; ++part) {
    for (std::size_t word = 0; word < problem.words(); ++word) counts[0][word] += counts[part][word];
  }
  return std::move(counts[0]);
}

/// The document that holds a random training token.
std::size_t draw_document(const Problem& problem, std::uint64_t draw) {
  const host::RandomBits bits = host::random_bits(problem.options().seed, seed_stream, draw);
  const std::uint64_t token =
      (std::uint64_t{bits.word[0]} << 32 | bits.word[1]) % problem.tokens(Part::training);
  std::size_t low = 0;
  for (std::size_t high = problem.documents(); high - low > 1;) {
    const std::size_t middle = low + (high - low) / 2;
    (problem.tokens_before(Part::training, middle) <= token ? low : high) = middle;
  }
  return low;
}

std::vector<std::size_t> seed_documents(const Problem& problem) {
  constexpr std::uint64_t attempts = 16;  // There may be fewer documents than topics.
  std::vector<std::size_t> seeds;
  for (std::uint64_t topic = 0; topic < problem.topics(); ++topic) {
    std::size_t document = 0;
    for (std::uint64_t attempt = 0; attempt < attempts; ++attempt) {
      document = draw_document(problem, topic * attempts + attempt);
      if (std::find(seeds.begin(), seeds.end(), document) == seeds.end()) break;
    }
    seeds.push_back(document);
  }
  return seeds;
}

}  // namespace

Matrix start_documents(const Problem& problem, std::size_t first, std::size_t count, std::size_t columns) {
  Matrix table(count, columns);
  parallel_for_each(count, problem.options().threads, [&](std::size_t index) {
    const auto tokens = static_cast<double>(problem.tokens(Part::training, first + index));
    std::fill_n(table.row(index).begin(), columns,
                static_cast<float>(problem.alpha() + tokens / static_cast<double>(problem.topics())));
  });
  return table;
}

Matrix start_words(const Problem& problem, std::size_t columns) {
  constexpr double seeded_share = 0.2;
  const auto topics = static_cast<double>(problem.topics());
  const std::vector<std::uint64_t> counts = word_counts(problem);
  Matrix table(problem.words(), columns);
  parallel_for_each(problem.words(), problem.options().threads, [&](std::size_t word) {
    const double scale = 2 * (1 - seeded_share) * static_cast<double>(counts[word]) / topics;
    host::RandomBits bits{};
    for (std::size_t topic = 0; topic < columns; ++topic) {
      if (topic % 4 == 0) {
        bits = host::random_bits(problem.options().seed, noise_stream,
                                 (word * TopicOptions::max_topics + topic) / 4);
      }
      table.row(word)[topic] =
          static_cast<float>(problem.beta() + scale * host::random_unit(bits.word[topic % 4]));
    }
  });

  const std::vector<std::size_t> seeds = seed_documents(problem);
  for (std::size_t topic = 0; topic < seeds.size(); ++topic) {
    const double scale = seeded_share * static_cast<double>(problem.tokens(Part::training)) / topics /
                         static_cast<double>(problem.tokens(Part::training, seeds[topic]));
    problem.for_each_pair(Part::training, seeds[topic], [&](auto word, auto count) {
      table.row(word)[topic] += static_cast<float>(scale * count);
    });
  }
  return table;
}

}  // namespace equirun::topics
