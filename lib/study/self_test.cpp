#include <fmt/format.h>

#include <array>
#include <equirun/artmap.hpp>
#include <equirun/check.hpp>
#include <equirun/topics.hpp>
#include <functional>

#include "lib/base/digest.hpp"
#include "lib/study/difference.hpp"
#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/topics/checks.hpp"
#include "lib/workloads/topics/device/plan.hpp"
#include "lib/workloads/topics/reference.hpp"
#include "lib/workloads/topics/synthetic.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun {

namespace {

struct TopicCase {
  TopicMethod method;
  std::uint32_t topics;
  std::string_view digest;
};

// Each digest came from runs that matched the reference, on PoCL, NVIDIA OpenCL and CUDA.
// A change to the arithmetic needs new ones from all three.
constexpr std::array topic_cases{
    TopicCase{TopicMethod::lda_stream, 100, "a865d39edfa0ebd02668936fba29c793"},
    TopicCase{TopicMethod::lda_cvb, 20, "581fea6152d3635cacd3e149f7e43d25"},
    TopicCase{TopicMethod::plsa_sparse, 20, "45a3b0bbf7e060d61e0411cf1ba9f68f"},
    TopicCase{TopicMethod::plsa_dense, 20, "42d83f33d44fbd90cacf624713ccdc7e"},
};
constexpr std::string_view artmap_digest = "b832f2d0ccb6eff3ef119009d6e42fb6";
constexpr std::string_view speech_digest = "1306545642f33298c12d3f313742e360";

/// Many short documents, so that a word has several segments in a shard; empty ones; and a very long one.
Corpus awkward_corpus() {
  Corpus corpus = topics::synthetic_corpus({.documents = 8000, .words = 1500, .most_tokens = 5, .topics = 4});
  Corpus padded{.vocabulary_size = corpus.vocabulary_size + 1};
  for (std::size_t document = 0; document < corpus.documents(); ++document) {
    const std::span<const Pair> pairs = corpus.document(document);
    padded.pairs.append(pairs.data(), pairs.size());
    if (!pairs.empty()) padded.pairs.push_back({corpus.vocabulary_size, 2});
    padded.offsets.push_back(padded.pairs.size());
  }
  for (std::uint32_t word = 0; word < 1200; ++word) padded.pairs.push_back({word, 1 + word % 3});
  padded.offsets.push_back(padded.pairs.size());
  return padded;
}

struct Verdict {
  bool passed;
  std::string detail;
};

Verdict verdict(const Device& device, double error, const std::string& digest, std::string_view known) {
  // Short float sums leave some parts in a million; a wrong formula leaves parts in a hundred.
  // A driver's native functions may be coarser: Intel's CPU runtime leaves 5e-4 in cvb.
  const double tolerance = device.options().math == Math::exact ? 1e-4 : 2e-3;
  if (!(error <= tolerance)) return {false, fmt::format("differs from the reference by {:.1e}", error)};
  if (device.options().math == Math::exact && digest != known) {
    return {false, fmt::format("close to the reference, but digest {} is not {}", digest, known)};
  }
  return {true, fmt::format("within {:.0e} of the reference, digest {}", error, digest)};
}

Verdict check_topics(Device& device, const Corpus& corpus, const TopicCase& known) {
  // cvb divides by the square of beta, which magnifies rounding.
  const TopicOptions options{.method = known.method,
                             .topics = known.topics,
                             .beta = known.method == TopicMethod::lda_cvb ? 0.1 : 0.01,
                             .holdout = 0.1,
                             .iterations = 3};
  const TopicFit fit = fit_topics(device, corpus, options);
  const topics::Problem problem(corpus, options);
  const TopicFit reference =
      topics::train(*topics::make_reference(problem, topics::Division(problem, 0, 0).document_ends()));
  const double error =
      std::max(worst_relative_error(fit, reference),
               std::abs(*fit.model.training.perplexity / *reference.model.training.perplexity - 1));
  return verdict(device, error, fit.model.training.digest, known.digest);
}

/// Both training kernels, on overlapping classes in which no choice is close to a tie.
Verdict check_artmap(Device& device) {
  const Examples examples = artmap::synthetic_examples(
      {.features = 6, .blobs = 10, .rows_per_blob = 15, .deviation = 0.7F, .classes = 3});
  Digest digest;
  const auto probabilities = [&](ArtmapEngine engine) {
    ArtmapLearner learner(engine, ArtmapModel::blank(examples, {}));
    learner.learn(examples);
    Matrix found = ArtmapPredictor(engine, learner.model()).predict(examples, true).probabilities;
    if (engine.shape()) {
      digest.add_values(learner.model().digest());
      digest.add_values(found.values());
    }
    return found;
  };
  const Matrix expected = probabilities(ArtmapEngine(Context::reference()));
  double error = 0;
  for (const ArtmapKernel kernel : {ArtmapKernel::compact, ArtmapKernel::grid}) {
    const Matrix found = probabilities(ArtmapEngine(device, kernel));
    error = std::max(error, worst_difference(found.values(), expected.values()));
  }
  return verdict(device, error, digest.text(), artmap_digest);
}

/// From a WAV file to detections. Two iterations are too few for rounding to send the weights another way.
Verdict check_speech(Device& device) {
  const speech::SyntheticTape tape(6, 0);
  const SpeechOptions options{.architecture = {"h20w11,l2norm2,h8w2", Activation::sigmoid, 3, "mean"},
                              .batches = 1,
                              .iterations = 2,
                              .batch_seconds = 10};
  SpeechEngine engine(device);
  SpeechEngine reference = SpeechEngine(Context::reference());
  const SpeechModel model = fit_speech(engine, tape.audio(), options).model;
  const SpeechModel expected = fit_speech(reference, tape.audio(), options).model;
  const Matrix found = predict_speech(engine, model, tape.audio());
  const double error =
      std::max(worst_difference(speech::joined_weights(model), speech::joined_weights(expected)),
               worst_difference(found.values(), predict_speech(reference, expected, tape.audio()).values()));
  Digest digest;
  digest.add_values(model.digest());
  digest.add_values(found.values());
  digest.add_values(detect_words(engine, model, tape.recording().path, {.threshold = 0}).digest());
  return verdict(device, error, digest.text(), speech_digest);
}

/// Counts are whole numbers, so the reference gives the very bits, and no digest is needed.
Verdict check_terms(Device& device, const Corpus& corpus) {
  const terms::SyntheticPosts posts(corpus);
  const terms::Collection collection = posts.collection();
  const terms::StopWords stop_words{{3, 5, 700}, 2};
  const auto counter =
      terms::device_counter(device, collection, stop_words, {.max_piece = collection.tokens.size()});
  const auto reference = terms::reference_counter(collection, stop_words);
  const terms::PostSet matches = posts.sample(9, 0);
  for (const TermRank rank : {TermRank::documents, TermRank::significance}) {
    const terms::Ranking ranking(rank, matches.count(), collection.posts(), 0);
    if (const auto found = terms::first_disagreement(*counter, *reference,
                                                     {.matches = matches, .ranking = ranking, .examples = 3}))
      return {false, *found};
  }
  return {true, "both methods equal the reference"};
}

}  // namespace

std::vector<CheckResult> self_test(Device& device) {
  std::vector<CheckResult> results;
  if (device.options().math == Math::exact) results.push_back(probe_arithmetic(device));
  const Corpus corpus = awkward_corpus();
  // A driver that fails one workload may still run the others.
  const auto check = [&](const std::string& name, const std::function<Verdict()>& run) {
    try {
      const Verdict found = run();
      results.push_back({name, found.passed, found.detail});
    } catch (const DeviceError& error) {
      results.push_back({name, false, error.what()});
    }
  };
  for (const TopicCase& known : topic_cases) {
    check(fmt::format("{} {}", workload_name(known.method), method_name(known.method)),
          [&] { return check_topics(device, corpus, known); });
  }
  check("terms", [&] { return check_terms(device, corpus); });
  check("artmap", [&] { return check_artmap(device); });
  check("speech", [&] { return check_speech(device); });
  return results;
}

}  // namespace equirun
