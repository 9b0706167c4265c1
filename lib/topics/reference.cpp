// PLSA and LDA as their formulas read: sequential, in double precision, with no layout and no tuning.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/topics/start.hpp"
#include "lib/topics/trainer.hpp"

namespace equirun {

namespace {

using topics::Part;
using Row = std::vector<double>;
using Counts = std::vector<Row>;

void normalize(Row& row) {
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& value : row) value /= total;
}

Counts without_prior(const Matrix& table, double prior) {
  Counts counts(table.rows());
  for (std::size_t index = 0; index < table.rows(); ++index) {
    for (const float value : table.row(index)) counts[index].push_back(std::max(value - prior, 0.0));
  }
  return counts;
}

Matrix with_prior(const Counts& counts, double prior) {
  Matrix table(counts.size(), counts.front().size());
  for (std::size_t index = 0; index < counts.size(); ++index) {
    std::transform(counts[index].begin(), counts[index].end(), table.row(index).begin(),
                   [&](double count) { return static_cast<float>(prior + count); });
  }
  return table;
}

class Reference : public topics::Trainer {
 public:
  explicit Reference(const topics::Problem& problem)
      : problem_(problem),
        topics_(problem.topics()),
        alpha_(problem.alpha()),
        beta_(problem.beta()),
        doc_topic_(without_prior(topics::start_documents(problem, 0, problem.documents(), topics_), alpha_)),
        word_topic_(without_prior(topics::start_words(problem, topics_), beta_)) {}

  void sweep() override {
    const Row totals = topic_totals();
    Counts next_doc_topic(problem_.documents(), Row(topics_));
    Counts next_word_topic(problem_.words(), Row(topics_));
    Row gamma(topics_);
    for (std::size_t d = 0; d < problem_.documents(); ++d) {
      problem_.for_each_pair(Part::training, d, [&](std::size_t w, double count) {
        const Row& in_doc = doc_topic_[d];
        const Row& in_word = word_topic_[w];
        // PLSA's responsibility, and LDA's first guess g.
        for (std::size_t k = 0; k < topics_; ++k)
          gamma[k] = (alpha_ + in_doc[k]) * (beta_ + in_word[k]) / totals[k];
        normalize(gamma);
        if (problem_.corrected()) {
          for (std::size_t k = 0; k < topics_; ++k) {
            gamma[k] = (alpha_ + std::max(in_doc[k] - gamma[k], 0.0)) *
                       (beta_ + std::max(in_word[k] - gamma[k], 0.0)) / totals[k];
          }
          normalize(gamma);
        }
        for (std::size_t k = 0; k < topics_; ++k) {
          next_doc_topic[d][k] += count * gamma[k];
          next_word_topic[w][k] += count * gamma[k];
        }
      });
    }
    doc_topic_ = std::move(next_doc_topic);
    word_topic_ = std::move(next_word_topic);
  }

  double log_likelihood(Part part) override {
    const Row totals = topic_totals();
    double sum = 0;
    for (std::size_t d = 0; d < problem_.documents(); ++d) {
      Row theta = doc_topic_[d];
      for (double& value : theta) value += alpha_;
      normalize(theta);
      problem_.for_each_pair(part, d, [&](std::size_t w, double count) {
        double probability = 0;
        for (std::size_t k = 0; k < topics_; ++k)
          probability += theta[k] * (beta_ + word_topic_[w][k]) / totals[k];
        sum += count * std::log(probability);
      });
    }
    return sum;
  }

  topics::Tables take_tables() override {
    return {with_prior(doc_topic_, alpha_), with_prior(word_topic_, beta_)};
  }

 private:
  /// W beta + Mk, the denominator of P(word | topic).
  [[nodiscard]] Row topic_totals() const {
    Row totals(topics_);
    for (const Row& row : word_topic_) {
      for (std::size_t k = 0; k < topics_; ++k) totals[k] += beta_ + row[k];
    }
    return totals;
  }

  const topics::Problem& problem_;
  std::size_t topics_;
  double alpha_;
  double beta_;
  Counts doc_topic_;   // Md: expected counts, without the prior.
  Counts word_topic_;  // Mw.
};

}  // namespace

TopicFit fit_topics_reference(const Corpus& corpus, const TopicOptions& options) {
  const topics::Problem problem(corpus, options);
  problem.require_memory(2 * (problem.documents() + problem.words()) *
                         (sizeof(Row) + problem.topics() * sizeof(double)));
  Reference reference(problem);
  return topics::train(problem, reference);
}

}  // namespace equirun
