// PLSA and LDA as their formulas read: sequential, in double precision, with no layout and no tuning.
// Means include their priors, so "alpha + max(M - x, 0)" reads "max(mean - x, alpha)".
#pragma once

#include <numeric>

#include "lib/workloads/topics/training.hpp"

namespace equirun::topics {

using Row = std::span<double>;

inline double total_of(std::span<const double> row) {
  return std::accumulate(row.begin(), row.end(), 0.0);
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
  explicit Reference(const Problem& of);

  void read(Table table, std::size_t first, Values rows) override;
  void write(Table table, std::size_t first, ConstValues rows) override;
  void start(const Start& from) override;
  void prepare(const Priors& priors) override;
  void sweep(std::uint32_t count, Step step) override;
  double log_likelihood(Part part) override;
  std::vector<double> prior_draws(Table table) override;
  [[nodiscard]] std::string name() const override { return "the reference"; }

 protected:
  virtual Numbers& numbers_of(Table table);
  virtual void advance_documents(const Step& step, const Priors& next);
  virtual void sweep_once(const Step& step);

  /// Leaves a count in `previous`, and returns it extrapolated.
  [[nodiscard]] static double extrapolate(double count, double& previous, double momentum);
  /// A pair's distribution over the topics. Only `exact` ones are corrected for its own share.
  [[nodiscard]] std::vector<double> share_of(std::size_t d, std::size_t w, unsigned steps,
                                             std::span<const std::uint32_t> exact);
  /// The means before any pair is counted.
  [[nodiscard]] Statistics without_pairs() const;
  void sum_totals(Statistics& statistics) const;
  /// Takes the next sweep's means, or in inference just the documents'.
  void adopt(Statistics next);

  std::size_t topics_;
  Priors priors_;
  Statistics means_;
  Numbers shares_;
  Numbers previous_documents_;
  Numbers previous_words_;
  Numbers inverse_totals_;
};

std::unique_ptr<Trainer> make_active_reference(const Problem& problem);

}  // namespace equirun::topics
