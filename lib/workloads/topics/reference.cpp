// PLSA and LDA as their formulas read: sequential, in double precision, with no layout and no tuning.
// Means include their priors, so "alpha + max(M - x, 0)" reads "max(mean - x, alpha)".
#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/base/require.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

namespace {

using Row = std::span<double>;

void normalize(Row row) {
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& value : row) value /= total;
}

struct Numbers {
  Numbers(std::size_t rows, std::size_t topics) : values(rows * topics), columns(topics) {}
  Row operator[](std::size_t row) { return {&values[row * columns], columns}; }

  std::vector<double> values;
  std::size_t columns;
};

/// Sums of n gamma, or of n gamma (1 - gamma), by document, by word and overall.
struct Statistics {
  explicit Statistics(const Problem& problem)
      : documents(problem.documents(), problem.topics()),
        words(problem.words(), problem.topics()),
        totals(problem.topics()) {}

  void add(std::size_t d, std::size_t w, std::size_t k, double amount) {
    documents[d][k] += amount;
    words[w][k] += amount;
    totals[k] += amount;
  }

  Numbers documents;
  Numbers words;
  std::vector<double> totals;
};

/// PLSA by either method, `stream`, and inference.
class Reference : public Trainer {
 public:
  explicit Reference(const Problem& of)
      : Trainer(of), topics_(of.topics()), means_(of), shares_(rows(Table::shares), topics_) {}

  void read(Table table, std::size_t first, std::span<double> rows) override {
    std::copy_n(numbers_of(table)[first].data(), rows.size(), rows.begin());
  }

  void write(Table table, std::size_t first, std::span<const double> rows) override {
    if (table != Table::inverse_totals) std::ranges::copy(rows, numbers_of(table)[first].data());
  }

  void prepare(const Priors& priors) override {
    priors_ = priors;
    sum_totals(means_);
  }

  void sweep(std::uint32_t count) override {
    for (; count > 0; --count) sweep_once();
  }

  double log_likelihood(Part part) override {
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

  [[nodiscard]] std::string name() const override { return "the reference"; }

 protected:
  virtual void sweep_once() {
    const bool frozen = problem.goal() == Goal::infer;
    Statistics next = without_pairs();
    std::vector<double> gamma(topics_);
    for (std::size_t d = 0; d < problem.documents(); ++d) {
      problem.for_each_pair(Part::training, d, [&](std::size_t w, double count) {
        const Row in_doc = means_.documents[d];
        const Row in_word = means_.words[w];
        // PLSA's responsibility, and LDA's first guess g.
        for (std::size_t k = 0; k < topics_; ++k) gamma[k] = in_doc[k] * in_word[k] / means_.totals[k];
        normalize(gamma);
        if (problem.corrected()) {
          for (std::size_t k = 0; k < topics_; ++k) {
            gamma[k] = std::max(in_doc[k] - gamma[k], priors_.alpha[k]) *
                       (frozen ? in_word[k] : std::max(in_word[k] - gamma[k], priors_.beta)) /
                       means_.totals[k];
          }
          normalize(gamma);
        }
        for (std::size_t k = 0; k < topics_; ++k) next.add(d, w, k, count * gamma[k]);
      });
    }
    if (frozen) {
      means_.documents = std::move(next.documents);
    } else {
      means_ = std::move(next);
    }
  }

  /// The means before any pair is counted.
  [[nodiscard]] Statistics without_pairs() const {
    Statistics means(problem);
    for (std::size_t d = 0; d < problem.documents(); ++d)
      std::ranges::copy(priors_.alpha, means.documents[d].begin());
    std::ranges::copy(problem.pseudo_counts().values(), means.words.values.begin());
    for (double& value : means.words.values) value += priors_.beta;
    sum_totals(means);
    return means;
  }

  std::size_t topics_;
  Priors priors_;
  Statistics means_;
  Numbers shares_;

 private:
  Numbers& numbers_of(Table table) {
    return table == Table::documents ? means_.documents : table == Table::words ? means_.words : shares_;
  }

  void sum_totals(Statistics& statistics) const {
    std::ranges::fill(statistics.totals, 0);
    for (std::size_t w = 0; w < problem.words(); ++w) {
      for (std::size_t k = 0; k < topics_; ++k) statistics.totals[k] += statistics.words[w][k];
    }
  }
};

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
  void sweep_once() override {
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
  problem.require_memory((3 * (problem.documents() + problem.words()) + shares) * problem.topics() *
                         sizeof(double));
  if (problem.collapsed()) return std::make_unique<CollapsedReference>(problem, std::move(block_ends));
  return std::make_unique<Reference>(problem);
}

}  // namespace equirun::topics
