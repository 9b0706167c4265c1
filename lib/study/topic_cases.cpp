// A run is a few sweeps over a corpus that is on the device, and then its likelihood.
#include <cmath>

#include "lib/base/digest.hpp"
#include "lib/study/cases.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/reference.hpp"
#include "lib/workloads/topics/start.hpp"
#include "lib/workloads/topics/synthetic.hpp"

namespace equirun::bench {

namespace {

using topics::Table;

struct TopicData {
  Corpus corpus;
  TopicOptions options;
  topics::Problem problem{corpus, options};
};

class TopicJob : public Job {
 public:
  TopicJob(Device& device, const TopicData& data)
      : problem_(data.problem), engine_(topics::make_engine(device, problem_)) {}

  void reset() override { topics::start(*engine_); }
  void rewind() override {}
  void run() override { likelihood_ = train(*engine_); }

  std::string digest() override {
    Digest digest;
    digest.add_values(std::array{likelihood_});
    for (const Table table : {Table::words, Table::documents})
      engine_->read_all(table,
                        [&](std::size_t /*first*/, std::span<double> rows) { digest.add_values(rows); });
    return digest.text();
  }

  double error() override {
    const auto reference = topics::make_reference(problem_, topics::Division(problem_, 0, 0).document_ends());
    topics::start(*reference);
    double worst = std::abs(likelihood_ / train(*reference) - 1);
    std::vector<double> expected;
    for (const Table table : {Table::words, Table::documents}) {
      engine_->read_all(table, [&](std::size_t first, std::span<double> rows) {
        expected.resize(rows.size());
        reference->read(table, first, expected);
        for (std::size_t at = 0; at < rows.size(); ++at) {
          const double off = std::abs(rows[at] - expected[at]) / std::max(expected[at], 1.0);
          worst = std::isnan(off) ? INFINITY : std::max(worst, off);
        }
      });
    }
    return worst;
  }

 private:
  static double train(topics::Trainer& trainer) {
    trainer.sweep(4);
    return trainer.log_likelihood(topics::Part::training);
  }

  const topics::Problem& problem_;
  std::unique_ptr<topics::Engine> engine_;
  double likelihood_ = 0;
};

Input topic_input(Size size, std::size_t least_documents, const TopicOptions& options) {
  Corpus corpus =
      topics::synthetic_corpus({.documents = least_documents * by_size<std::size_t>(size, {1, 8, 64}),
                                .words = by_size<std::uint32_t>(size, {8'000, 20'000, 50'000}),
                                .least_tokens = 100,
                                .most_tokens = 500,
                                .topics = 16});
  const std::size_t pairs = corpus.pairs.size();
  return input_for<TopicJob>(pairs, std::make_shared<TopicData>(std::move(corpus), options));
}

}  // namespace

Input lda_input(Size size) {
  return topic_input(size, 1000, {.method = TopicMethod::lda_stream, .topics = 64});
}

Input cvb_input(Size size) {
  return topic_input(size, 250, {.method = TopicMethod::lda_cvb, .topics = 64, .beta = 0.1});
}

Input plsa_input(Size size) {
  return topic_input(size, 1000, {.method = TopicMethod::plsa_sparse, .topics = 128});
}

}  // namespace equirun::bench
