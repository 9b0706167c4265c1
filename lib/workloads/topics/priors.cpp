// Minka's fixed point for a Dirichlet prior a, given rows of counts n with totals N:
//   a = sum of a (psi(n + a) - psi(a))  /  sum of (psi(N + A) - psi(A)),  where A is the total of a.
// Only the means of the counts are known, and the formula is far from linear between 0 and 1. So, after Teh, Kurihara
// and Welling (2007), a count is taken to be positive with some chance, and the formula is applied to its mean if so.
#include <bit>
#include <cmath>
#include <numbers>

#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

// The first sweeps' counts are too even to say anything about the priors.
constexpr std::uint32_t first_learning_sweep = 10;
constexpr std::uint32_t learning_interval = 5;

/// The logarithm of a positive number. The C library's result may differ from one CPU to another.
double plain_log(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  const double z = (fraction - 1) / (fraction + 1);
  double series = 0;
  for (int term = 33; term > 0; term -= 2) series = series * z * z + 1.0 / term;
  return 2 * z * series + exponent * std::numbers::ln2;
}

double digamma(double x) {
  double sum = 0;
  while (x < 10) sum -= 1 / x++;
  const double y = 1 / (x * x);
  return sum + plain_log(x) - 0.5 / x - y * (1.0 / 12 - y * (1.0 / 120 - y * (1.0 / 252 - y / 240)));
}

/// Counts in bins an eighth of an octave wide, so that one pass over a table serves every step of the fixed point.
class Histogram {
 public:
  void add(double count) {
    constexpr int shift = 49;
    const std::size_t index =
        count < 1 ? 0
                  : 1 + ((std::bit_cast<std::uint64_t>(count) - std::bit_cast<std::uint64_t>(1.0)) >> shift);
    if (index >= bins_.size()) bins_.resize(index + 1);
    bins_[index].members += 1;
    bins_[index].total += count;
  }

  /// The expected sum of psi(n + prior) - psi(prior). A mean below 1 is the chance that the count is 1.
  [[nodiscard]] double digamma_sum(double prior) const {
    const double at_zero = digamma(prior);
    double sum = bins_[0].total / prior;
    for (const Bin& bin : std::span(bins_).subspan(1)) {
      if (bin.members > 0) sum += bin.members * (digamma(bin.total / bin.members + prior) - at_zero);
    }
    return sum;
  }

 private:
  struct Bin {
    double members = 0;
    double total = 0;
  };

  std::vector<Bin> bins_{1};
};

/// One step of the fixed point. It is rounded to a float, so that a device holds it exactly.
double next_prior(double prior, double numerator, double denominator) {
  return static_cast<float>(
      std::clamp(prior * numerator / denominator, 1.001 * TopicOptions::min_prior, TopicOptions::max_prior));
}

constexpr int fixed_point_steps = 10;

std::vector<double> fit_alpha(Trainer& trainer, Priors priors) {
  const Problem& problem = trainer.problem;
  const std::size_t topics = problem.topics();
  const unsigned threads = problem.context().threads;
  std::vector<Histogram> counts(topics);
  trainer.read_all(Table::documents, [&](std::size_t /*first*/, std::span<const double> rows) {
    // Threads take columns, so that each sum keeps the rows' order.
    constexpr std::size_t strip = 8;
    parallel_for(divide_up(topics, strip), threads, [&](std::size_t index, unsigned /*worker*/) {
      for (std::size_t row = 0; row < rows.size(); row += topics) {
        for (std::size_t topic = index * strip; topic < std::min((index + 1) * strip, topics); ++topic)
          counts[topic].add(std::max(rows[row + topic] - priors.alpha[topic], 0.0));
      }
    });
  });
  Histogram lengths;
  for (std::size_t document = 0; document < problem.documents(); ++document)
    lengths.add(static_cast<double>(problem.tokens(Part::training, document)));

  for (int step = 0; step < fixed_point_steps; ++step) {
    const double denominator = lengths.digamma_sum(priors.alpha_total());
    for (std::size_t topic = 0; topic < topics; ++topic)
      priors.alpha[topic] =
          next_prior(priors.alpha[topic], counts[topic].digamma_sum(priors.alpha[topic]), denominator);
  }
  return priors.alpha;
}

double fit_beta(Trainer& trainer, double beta) {
  const std::size_t topics = trainer.problem.topics();
  const auto words = static_cast<double>(trainer.problem.words());
  Histogram counts;
  std::vector<double> totals(topics);
  trainer.read_all(Table::words, [&](std::size_t /*first*/, std::span<const double> rows) {
    for (std::size_t row = 0; row < rows.size(); row += topics) {
      for (std::size_t topic = 0; topic < topics; ++topic) {
        const double count = std::max(rows[row + topic] - beta, 0.0);
        counts.add(count);
        totals[topic] += count;
      }
    }
  });
  Histogram sizes;
  for (const double total : totals) sizes.add(total);
  for (int step = 0; step < fixed_point_steps; ++step)
    beta = next_prior(beta, counts.digamma_sum(beta), words * sizes.digamma_sum(words * beta));
  return beta;
}

/// Returns the columns' new totals.
std::vector<double> replace_prior(Trainer& trainer, Table table, const std::vector<double>& from,
                                  const std::vector<double>& to) {
  std::vector<double> totals(to.size());
  trainer.read_all(table, [&](std::size_t first, std::span<double> rows) {
    for (std::size_t row = 0; row < rows.size(); row += to.size()) {
      for (std::size_t topic = 0; topic < to.size(); ++topic)
        totals[topic] += rows[row + topic] = std::max(rows[row + topic] - from[topic], 0.0) + to[topic];
    }
    trainer.write(table, first, rows);
  });
  return totals;
}

}  // namespace

void learn_priors(Trainer& trainer, std::uint32_t sweeps, Priors& priors) {
  const TopicOptions& options = trainer.problem.options();
  if (!(options.learn_alpha || options.learn_beta) || sweeps < first_learning_sweep ||
      sweeps % learning_interval != 0)
    return;
  if (options.learn_alpha) {
    const std::vector<double> alpha = fit_alpha(trainer, priors);
    replace_prior(trainer, Table::documents, std::exchange(priors.alpha, alpha), alpha);
  }
  if (options.learn_beta) {
    const std::vector<double> before(options.topics, priors.beta);
    priors.beta = fit_beta(trainer, priors.beta);
    const std::vector<double> after(options.topics, priors.beta);
    trainer.write(Table::inverse_totals, 0, reciprocals(replace_prior(trainer, Table::words, before, after)));
  }
  trainer.prepare(priors);
}

}  // namespace equirun::topics
