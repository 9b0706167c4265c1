#include "lib/workloads/topics/reference.hpp"

#include <algorithm>
#include <cmath>

#include "lib/base/require.hpp"

namespace equirun::topics {

namespace {

void normalize(Row row) {
  const double total = total_of(row);
  for (double& value : row) value /= total;
}

}  // namespace

Reference::Reference(const Problem& of)
    : Trainer(of),
      topics_(of.topics()),
      means_(of),
      shares_(rows(Table::shares), topics_),
      previous_documents_(rows(Table::previous_documents), columns(Table::documents)),
      previous_words_(rows(Table::previous_words), topics_),
      inverse_totals_(1, topics_) {}

Numbers& Reference::numbers_of(Table table) {
  switch (table) {
    case Table::documents:
      return means_.documents;
    case Table::words:
      return means_.words;
    case Table::inverse_totals:
      return inverse_totals_;
    case Table::previous_documents:
      return previous_documents_;
    case Table::previous_words:
      return previous_words_;
    default:
      return shares_;
  }
}

void Reference::read(Table table, std::size_t first, Values rows) {
  std::ranges::transform(means_.totals, inverse_totals_.values.begin(),
                         [](double total) { return 1 / total; });
  const double* from = numbers_of(table)[first].data();
  std::visit(
      [&]<class T>(std::span<T> to) {
        std::transform(from, from + to.size(), to.begin(), [](double x) { return static_cast<T>(x); });
      },
      rows);
}

void Reference::write(Table table, std::size_t first, ConstValues rows) {
  std::visit([&](auto from) { std::ranges::copy(from, numbers_of(table)[first].data()); }, rows);
}

void Reference::start(const Start& from) {
  priors_ = problem.first_priors();
  for (std::size_t d = 0; d < problem.documents(); ++d) {
    const double each = static_cast<double>(problem.tokens(Part::training, d)) / static_cast<double>(topics_);
    for (std::size_t k = 0; k < topics_; ++k) means_.documents[d][k] = priors_.alpha[k] + each;
  }
  const Matrix& pseudo_counts = problem.pseudo_counts();
  for (std::size_t w = 0; w < from.words.size(); ++w) {
    const auto [even, known] = from.words[w];
    for (std::size_t k = 0; k < topics_; ++k)
      means_.words[w][k] = priors_.beta + even + (known > 0 ? known * double{pseudo_counts.row(w)[k]} : 0);
  }
  for (const auto [w, k, count] : from.cells) means_.words[w][k] += count;
}

void Reference::prepare(const Priors& priors) {
  priors_ = priors;
  if (problem.goal() != Goal::infer) return sum_totals(means_);
  std::ranges::transform(inverse_totals_.values, means_.totals.begin(),
                         [](double inverse) { return 1 / inverse; });
}

double Reference::extrapolate(double count, double& previous, double momentum) {
  return std::max(count + momentum * (count - std::exchange(previous, count)), count / 2);
}

void Reference::advance_documents(const Step& step, const Priors& next) {
  for (std::size_t d = 0; d < problem.documents(); ++d) {
    for (std::size_t k = 0; k < topics_; ++k) {
      double count = std::max(means_.documents[d][k] - priors_.alpha[k], 0.0);
      if (problem.extrapolates()) count = extrapolate(count, previous_documents_[d][k], step.momentum);
      means_.documents[d][k] = next.alpha[k] + step.kept * count;
    }
  }
}

void Reference::sweep(std::uint32_t count, Step step) {
  for (; count > 0; --count, ++step.number, step.priors = nullptr) {
    const Priors next = step.priors != nullptr ? *step.priors : priors_;
    advance_documents(step, next);
    if (problem.goal() != Goal::infer) {
      for (std::size_t cell = 0; double& mean : means_.words.values) {
        mean = std::max(mean - priors_.beta, 0.0);
        if (problem.extrapolates()) mean = extrapolate(mean, previous_words_.values[cell++], step.momentum);
        mean += next.beta;
      }
      sum_totals(means_);
    }
    priors_ = next;
    sweep_once(step);
  }
}

double Reference::log_likelihood(Part part) {
  double sum = 0;
  for (std::size_t d = 0; d < problem.documents(); ++d) {
    std::vector<double> theta(means_.documents[d].begin(), means_.documents[d].end());
    normalize(theta);
    problem.for_each_pair(part, d, [&](std::size_t w, double count) {
      double probability = 0;
      for (std::size_t k = 0; k < topics_; ++k)
        probability += theta[k] * means_.words[w][k] / means_.totals[k];
      sum += count * std::log(probability);
    });
  }
  return sum;
}

std::vector<double> Reference::prior_draws(Table table) {
  std::vector<double> draws(topics_);
  for (std::size_t cell = 0; const double mean : numbers_of(table).values) {
    const std::size_t k = cell++ % topics_;
    const double prior = table == Table::words ? priors_.beta : priors_.alpha[k];
    draws[k] += expected_draws(std::max(mean - prior, 0.0), prior);
  }
  return draws;
}

std::vector<double> Reference::share_of(std::size_t d, std::size_t w, unsigned steps,
                                        std::span<const std::uint32_t> exact) {
  const Row in_doc = means_.documents[d];
  const Row in_word = means_.words[w];
  const bool frozen = problem.goal() == Goal::infer;
  // PLSA's responsibility, and LDA's first guess.
  std::vector<double> weights(topics_);
  for (std::size_t k = 0; k < topics_; ++k) weights[k] = in_doc[k] * in_word[k] / means_.totals[k];
  std::vector<double> guess(topics_);
  for (unsigned step = 0; step < steps; ++step) {
    const double total = total_of(weights);
    for (const std::size_t k : exact) {
      guess[k] = step == 0 ? weights[k] / total : (guess[k] + weights[k] / total) / 2;
      weights[k] = std::max(in_doc[k] - guess[k], priors_.alpha[k]) *
                   (frozen ? in_word[k] : std::max(in_word[k] - guess[k], priors_.beta)) / means_.totals[k];
    }
  }
  normalize(weights);
  return weights;
}

void Reference::sweep_once(const Step& /*step*/) {
  Statistics next = without_pairs();
  std::vector<std::uint32_t> all(topics_);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t d = 0; d < problem.documents(); ++d) {
    const bool one_step = problem.goal() == Goal::infer && problem.pairs(Part::training, d) >= 64;
    problem.for_each_pair(Part::training, d, [&](std::size_t w, double count) {
      const std::vector<double> gamma =
          share_of(d, w, one_step ? std::min(problem.steps(), 1U) : problem.steps(), all);
      for (std::size_t k = 0; k < topics_; ++k) next.add(d, w, k, count * gamma[k]);
    });
  }
  adopt(std::move(next));
}

void Reference::adopt(Statistics next) {
  if (problem.goal() == Goal::infer) {
    means_.documents = std::move(next.documents);
  } else {
    means_ = std::move(next);
  }
}

Statistics Reference::without_pairs() const {
  Statistics means(problem);
  for (std::size_t d = 0; d < problem.documents(); ++d)
    std::ranges::copy(priors_.alpha, means.documents[d].begin());
  std::ranges::copy(problem.pseudo_counts().values(), means.words.values.begin());
  for (double& value : means.words.values) value += priors_.beta;
  sum_totals(means);
  return means;
}

void Reference::sum_totals(Statistics& statistics) const {
  std::ranges::fill(statistics.totals, 0);
  for (std::size_t w = 0; w < problem.words(); ++w) {
    for (std::size_t k = 0; k < topics_; ++k) statistics.totals[k] += statistics.words[w][k];
  }
}

namespace {

/// `cvb` and `cvb0`.
class CollapsedReference : public Reference {
 public:
  CollapsedReference(const Problem& of, std::vector<std::size_t> block_ends)
      : Reference(of),
        second_order_(of.options().method == TopicMethod::lda_cvb),
        block_ends_(std::move(block_ends)),
        variances_(of) {}

  void prepare(const Priors& priors) override {
    priors_ = priors;
    means_ = without_pairs();
    variances_ = Statistics(problem);
    for_each_share(0, problem.documents(), [&](std::size_t d, std::size_t w, double n, Row gamma) {
      for (std::size_t k = 0; k < topics_; ++k) count(d, w, k, n, 0, gamma[k]);
    });
  }

 private:
  void sweep_once(const Step& /*step*/) override {
    if (block_ends_.empty()) return visit(0, problem.documents(), means_, variances_);
    std::size_t first = 0;
    for (const std::size_t end : block_ends_) {
      Statistics means = means_;
      Statistics variances = variances_;
      visit(std::exchange(first, end), end, means, variances);
    }
  }

  /// Reads the statistics of words and topics from `means` and `variances`, which may be frozen copies.
  void visit(std::size_t first, std::size_t end, Statistics& means, Statistics& variances) {
    const double beta_total = priors_.beta * static_cast<double>(problem.words());
    std::vector<double> next(topics_);
    for_each_share(first, end, [&](std::size_t d, std::size_t w, double n, Row gamma) {
      for (std::size_t k = 0; k < topics_; ++k) {
        const double own = second_order_ ? n * gamma[k] : gamma[k];
        const double a = std::max(means_.documents[d][k] - own, priors_.alpha[k]);
        const double b = std::max(means.words[w][k] - own, priors_.beta);
        const double c = std::max(means.totals[k] - own, beta_total);
        next[k] = a * b / c;
        if (!second_order_) continue;
        const auto rest = [&](double variance) { return std::max(variance - own * (1 - gamma[k]), 0.0); };
        const double exponent = -rest(variances_.documents[d][k]) / (2 * a * a) -
                                rest(variances.words[w][k]) / (2 * b * b) +
                                rest(variances.totals[k]) / (2 * c * c);
        // Tiny priors would otherwise leave every topic with a weight of zero.
        next[k] *= std::exp(std::clamp(exponent, -30.0, 30.0));
      }
      normalize(next);
      for (std::size_t k = 0; k < topics_; ++k) count(d, w, k, n, std::exchange(gamma[k], next[k]), next[k]);
    });
  }

  /// Changes a pair's part of the statistics.
  void count(std::size_t d, std::size_t w, std::size_t k, double n, double before, double after) {
    means_.add(d, w, k, n * (after - before));
    if (second_order_) variances_.add(d, w, k, n * (after * (1 - after) - before * (1 - before)));
  }

  template <class Visit>
  void for_each_share(std::size_t first, std::size_t end, const Visit& visit) {
    std::size_t pair = problem.pairs_before(Part::training, first);
    for (std::size_t d = first; d < end; ++d)
      problem.for_each_pair(Part::training, d,
                            [&](std::size_t w, double n) { visit(d, w, n, shares_[pair++]); });
  }

  bool second_order_;
  std::vector<std::size_t> block_ends_;
  Statistics variances_;
};

}  // namespace

std::unique_ptr<Trainer> make_reference(const Problem& problem, std::vector<std::size_t> block_ends) {
  require(problem.options().checkpoint.empty(), "the reference keeps no checkpoint; choose a device");
  const std::size_t shares =
      problem.collapsed() ? problem.pairs_before(Part::training, problem.documents()) : 0;
  problem.require_memory((4 * (problem.documents() + problem.words()) + shares) * problem.topics() *
                         sizeof(double));
  if (problem.active()) return make_active_reference(problem);
  if (problem.collapsed()) return std::make_unique<CollapsedReference>(problem, std::move(block_ends));
  return std::make_unique<Reference>(problem);
}

}  // namespace equirun::topics
