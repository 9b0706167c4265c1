// A run finds the 30 hottest terms of half the posts, which are on the device.
#include "lib/base/digest.hpp"
#include "lib/study/cases.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/topics/synthetic.hpp"

namespace equirun::bench {

namespace {

struct TermData {
  TermData(Size size, TermMethod by)
      : method(by),
        posts(topics::synthetic_corpus({.documents = by_size<std::size_t>(size, {31'250, 250'000, 2'000'000}),
                                        .words = by_size<std::uint32_t>(size, {30'000, 100'000, 300'000}),
                                        .least_tokens = 4,
                                        .most_tokens = 28})) {}

  [[nodiscard]] std::vector<terms::CountedWord> hottest(terms::Counter& counter) const {
    const terms::Ranking ranking(TermRank::documents, matches.count(), collection.posts(), 0);
    return counter.hottest({.matches = matches, .ranking = ranking, .method = method}).words;
  }

  TermMethod method;
  terms::SyntheticPosts posts;
  terms::Collection collection = posts.collection();
  terms::PostSet matches = posts.sample(8, 0);
};

class TermJob : public Job {
 public:
  TermJob(Device& device, const TermData& data)
      : data_(data), counter_(terms::device_counter(device, data.collection, {})) {}

  void reset() override { found_.clear(); }
  void run() override { found_ = data_.hottest(*counter_); }

  std::string digest() override {
    Digest digest;
    for (const terms::CountedWord& each : found_)
      digest.add_values(std::array<std::uint64_t, 3>{each.word, each.numbers.documents, each.numbers.count});
    return digest.text();
  }

  double error() override {
    return found_ == data_.hottest(*terms::reference_counter(data_.collection, {})) ? 0 : 1;
  }

 private:
  const TermData& data_;
  std::unique_ptr<terms::Counter> counter_;
  std::vector<terms::CountedWord> found_;
};

Input terms_input(Size size, TermMethod method) {
  const auto data = std::make_shared<TermData>(size, method);
  return input_for<TermJob>(data->collection.tokens.size(), data);
}

}  // namespace

Input terms_count_input(Size size) {
  return terms_input(size, TermMethod::count);
}

Input terms_sort_input(Size size) {
  return terms_input(size, TermMethod::sort);
}

}  // namespace equirun::bench
