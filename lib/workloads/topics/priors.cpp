// Minka's fixed point for a Dirichlet prior, read as EM on Polya's urn. Of a count n with prior a, the urn drew
// a (psi(n + a) - psi(a)) tokens from the prior. The trainer sums that over a table, and the new prior is the one for
// which rows of these lengths would expect as many draws. Only the means of the counts are known, so, after Teh, Kurihara
// and Welling (2007), a mean below 1 is taken as the chance that the count is 1.
#include <cmath>
#include <numbers>

#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

// The first sweeps' counts are too even to say anything about the priors.
constexpr std::uint32_t first_learning_sweep = 10;
constexpr std::uint32_t learning_interval = 5;

constexpr double least_weight = 50;

/// The logarithm of a positive number. The C library's result may differ from one CPU to another.
double plain_log(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  const double z = (fraction - 1) / (fraction + 1);
  double series = 0;
  for (int term = 33; term > 0; term -= 2) series = series * z * z + 1.0 / term;
  return 2 * z * series + exponent * std::numbers::ln2;
}

/// Rows by their totals, in bins 3% wide, so that the search's cost does not depend on the corpus.
class Rows {
 public:
  /// In ascending order of length.
  void add(double length, double count) {
    if (bins_.empty() || length > 1.03 * bins_.back().shortest) bins_.push_back({length});
    bins_.back().rows += count;
    bins_.back().tokens += count * length;
    rows_ += length > 0 ? count : 0;
    tokens_ += count * length;
  }

  /// The total prior that expects `draws`. The counts have yet to follow it, so it stays within a factor of 3 of `present`.
  /// It is drawn towards `usual` as if by `weight` more draws, and does not rise to outweigh a mean row. Otherwise a few
  /// short texts would raise it until all the topics were one.
  [[nodiscard]] double prior_for(double draws, double present, double usual, double weight) const {
    if (bins_.back().shortest <= 1) return present;  // A row's first token always comes from the prior.
    double low = present / 3;
    double high = present * 3;
    for (int step = 0; step < 24; ++step) {
      const double middle = std::sqrt(low * high);
      double expected = weight * plain_log(middle / usual);
      for (const Bin& bin : bins_) expected += bin.rows * expected_draws(bin.tokens / bin.rows, middle);
      (expected < draws ? low : high) = middle;
    }
    return std::min(low, std::max(usual, tokens_ / rows_));
  }

 private:
  struct Bin {
    double shortest = 0;
    double rows = 0;
    double tokens = 0;
  };

  std::vector<Bin> bins_;
  double rows_ = 0;  // Those with tokens.
  double tokens_ = 0;
};

/// It is rounded to a float, so that a device holds it exactly.
double within_range(double prior) {
  return static_cast<float>(std::clamp(prior, 1.001 * TopicOptions::min_prior, TopicOptions::max_prior));
}

std::vector<double> learn_alpha(Trainer& trainer, const Priors& priors, bool annealing) {
  Rows documents;
  for (const LengthClass& each : trainer.problem.lengths())
    documents.add(static_cast<double>(each.length), static_cast<double>(each.documents));
  std::vector<double> alpha = trainer.prior_draws(Table::documents);
  const double draws = std::accumulate(alpha.begin(), alpha.end(), 0.0);
  // A word table with many cells fits the documents too well, and makes them seem purer than they are.
  const Problem& problem = trainer.problem;
  const double weight = least_weight + 0.004 * static_cast<double>(problem.words() * problem.topics());
  const double first = problem.first_priors().alpha_total();
  double total = documents.prior_for(draws, priors.alpha_total(), first, weight);
  // Annealing blurs the counts. A prior that rose with that would blur them more, until the topics merged.
  if (annealing) total = std::min(total, first);
  for (double& own : alpha) own = within_range(total * own / draws);
  return alpha;
}

double learn_beta(Trainer& trainer, double beta) {
  const Problem& problem = trainer.problem;
  const auto words = static_cast<double>(problem.words());
  std::vector<double> sizes(problem.topics());
  trainer.read(Table::inverse_totals, 0, std::span(sizes));
  for (double& size : sizes) size = std::max(1 / size - words * beta, 0.0);
  std::ranges::sort(sizes);
  Rows topics;
  for (const double size : sizes) topics.add(size, 1);
  const std::vector<double> draws = trainer.prior_draws(Table::words);
  const double usual = default_beta(problem.options().topics);
  const double learnt = topics.prior_for(std::accumulate(draws.begin(), draws.end(), 0.0), words * beta,
                                         words * usual, least_weight) /
                        words;

  // With few tokens for each cell of the table, the counts' means say little: a beta that follows them down
  // overfits, and one that follows them up empties topics. So it leaves the default only as far as the tokens bear out.
  const double for_each_cell =
      std::accumulate(sizes.begin(), sizes.end(), 0.0) / words / static_cast<double>(sizes.size());
  return within_range(learnt + (usual - learnt) / (1 + for_each_cell * for_each_cell));
}

}  // namespace

double expected_draws(double count, double prior) {
  return count <= 1 ? count : 1 + prior * plain_log(1 + (count - 1) / (prior + 0.5));
}

bool learn_priors(Trainer& trainer, std::uint32_t sweeps, Priors& priors) {
  const TopicOptions& options = trainer.problem.options();
  if (!(options.learn_alpha || options.learn_beta) || sweeps < first_learning_sweep ||
      sweeps % learning_interval != 0)
    return false;
  const bool annealing = sweeps <= options.anneal.value_or(0);
  if (options.learn_alpha) priors.alpha = learn_alpha(trainer, priors, annealing);
  // Annealed counts would raise beta until topics empty.
  if (options.learn_beta && !annealing) priors.beta = learn_beta(trainer, priors.beta);
  return true;
}

}  // namespace equirun::topics
