#include "tests/conformance/workloads.hpp"

#include <equirun/artmap.hpp>
#include <equirun/speech.hpp>
#include <equirun/topics.hpp>

#include "lib/base/digest.hpp"
#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "lib/workloads/terms/partition.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/topics/synthetic.hpp"
#include "tests/support/devices.hpp"

namespace equirun::test {

namespace {

/// Short documents, and a last one of nearly every word.
const Corpus& corpus() {
  static const Corpus made = [] {
    Corpus all = topics::synthetic_corpus({.documents = 3000, .words = 1300, .most_tokens = 9, .topics = 4});
    for (std::uint32_t word = 0; word < 1200; ++word) all.pairs.push_back({word, 1 + word % 3});
    all.offsets.push_back(all.pairs.size());
    return all;
  }();
  return made;
}

/// The numbers of topics are the self-test's, whose programs the driver may have cached.
Workload topic_workload(std::string name, TopicOptions options, bool infers = false,
                        bool has_own_programs = false) {
  options.holdout = 0.1;
  options.iterations = 2;
  options.threads = 1;
  const auto run = [=](Team& team) {
    const TopicModel model = fit_topics(team, corpus(), options).model;
    return model.training.digest + digest_of(std::array{*model.training.perplexity}) +
           (infers ? infer_topics(team, model, corpus(), {.iterations = 2}).digest : "");
  };
  return {std::move(name), run, has_own_programs};
}

std::string count_terms(Team& team) {
  static const terms::SyntheticPosts posts(corpus());
  const terms::Collection collection = posts.collection();
  const terms::PostSet matches = posts.sample(15, 0);
  const terms::Ranking ranking(TermRank::documents, matches.count(), collection.posts(), 0);
  Digest digest;
  for (const bool resident : {true, false}) {
    const auto counter = terms::split_counter(team, collection, {{3, 5, 700}, 2}, {resident});
    for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
      const terms::Counted counted = counter->hottest({matches, ranking, 30, method, 2});
      for (const terms::CountedWord& word : counted.words)
        digest.add_values(
            std::array<std::uint64_t, 3>{word.word, word.numbers.documents, word.numbers.count});
      digest.add_values(counter->count_pairs(matches, counted.ids()));
    }
  }
  return digest.text();
}

std::string learn_and_predict(Team& team) {
  Digest digest;
  for (const bool regresses : {false, true}) {
    const Examples examples = artmap::synthetic_examples({.features = 40,
                                                          .blobs = 50,
                                                          .rows_per_blob = 8,
                                                          .deviation = 0.7F,
                                                          .classes = 30,
                                                          .targets = regresses ? 2U : 0U});
    ArtmapEngine engine(team, regresses ? ArtmapKernel::compact : ArtmapKernel::grid);
    ArtmapLearner learner(engine, ArtmapModel::blank(examples, {.members = 2}));
    const ArtmapTrace trace = learner.learn(examples);
    digest.add_values(trace.categories);
    digest.add_values(trace.predictions.confidences);
    digest.add_values(trace.predictions.means.values());
    digest.add_values(learner.model().digest());
    Matrix costs(regresses ? 0 : 30, 30);
    for (std::size_t index = 0; index < costs.values().size(); ++index)
      costs.values()[index] = static_cast<float>(index % 7);
    const ArtmapPredictions found =
        ArtmapPredictor(engine, learner.model(), costs).predict(examples, !regresses);
    digest.add_values((regresses ? found.means : found.probabilities).values());
    digest.add_values(found.classes);
    digest.add_values(found.confidences);
    digest.add_values(found.truth_probabilities);
  }
  return digest.text();
}

std::string hear_words(Team& team) {
  static const speech::SyntheticTape tape(4, 0);
  SpeechEngine engine(team);
  const SpeechOptions options{.architecture = {"h20w11,l2norm2,h8w2", Activation::sigmoid, 3, "mean"},
                              .batches = 1,
                              .iterations = 1,
                              .batch_seconds = 50};
  const SpeechModel model = fit_speech(engine, tape.audio(), options).model;
  return model.digest() + digest_of(predict_speech(engine, model, tape.audio()).values()) +
         detect_words(engine, model, tape.recording().path, {.threshold = 0}).digest();
}

}  // namespace

std::string Workload::on(Device device) const {
  std::vector<Device> one;
  one.push_back(std::move(device));
  Team team(std::move(one));
  return run(team);
}

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> chosen = [] {
    std::vector<Workload> all{
        topic_workload("lda", {.topics = 100}),
        topic_workload("lda in turns", {.topics = 100, .resident_shards = 4}),
        topic_workload("cvb", {.method = TopicMethod::lda_cvb, .topics = 20}),
        topic_workload("cvb0 in turns", {.method = TopicMethod::lda_cvb0, .topics = 20, .resident_shards = 3},
                       false, true),
        topic_workload("plsa", {.method = TopicMethod::plsa_sparse, .topics = 20}, true, true),
        topic_workload("dense plsa", {.method = TopicMethod::plsa_dense, .topics = 20}),
        {"terms", count_terms},
        {"artmap", learn_and_predict},
        {"speech", hear_words}};
    std::erase_if(all, [](const Workload& each) { return each.has_own_programs && !full_run(); });
    return all;
  }();
  return chosen;
}

const Workload& workload(std::string_view name) {
  return *std::ranges::find(workloads(), name, &Workload::name);
}

const std::vector<Underlay>& underlays() {
  // Never freed, since a driver may be gone before the statics are.
  static const auto& all = *[] {
    for (const Workload& each : workloads()) plain_digest(each);
    return new std::vector<Underlay>(tested_devices().begin(), tested_devices().end());
  }();
  return all;
}

const std::string& plain_digest(const Workload& workload) {
  static std::map<std::string, std::string> known;
  std::string& digest = known[workload.name];
  if (digest.empty()) digest = workload.on(Device(tested_devices().front(), {.cache_directory = ""}));
  return digest;
}

}  // namespace equirun::test
