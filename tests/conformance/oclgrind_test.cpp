// Small enough for Oclgrind, which reports races and bad accesses on standard error for CTest to find.
#include <equirun/artmap.hpp>
#include <equirun/primitives.hpp>

#include "lib/workloads/artmap/synthetic.hpp"
#include "lib/workloads/speech/bands/bands.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/topics/checks.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/reference.hpp"
#include "lib/workloads/topics/synthetic.hpp"
#include "lib/workloads/topics/training.hpp"
#include "tests/lib/compute/primitives/products.hpp"
#include "tests/lib/workloads/speech/sounds.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

namespace {

Device simulator(Shape shape = Shape::gpu) {
  return Device("oclgrind", {.shape = shape, .cache_directory = ""});
}

/// Groups of one item mean the cpu shape.
void check_fit(const Corpus& corpus, const TopicOptions& options, std::size_t group_size) {
  Device device = simulator(group_size == 1 ? Shape::cpu : Shape::gpu);
  const topics::Problem problem(corpus, options);
  const topics::Tuning tuning =
      topics::choose_tuning(kernel_target(device), group_size, topics::Geometry(options));
  const std::size_t blocks = problem.collapsed() ? 2 : 1;
  const TopicFit fit = topics::train(*topics::make_engine(device, problem, {tuning, 2, blocks}));
  const TopicFit reference =
      topics::train(*topics::make_reference(problem, topics::Division(problem, 2, blocks).document_ends()));
  CHECK(worst_relative_error(fit, reference) < 1e-4);
  CHECK(fit.model.training.training_perplexity ==
        doctest::Approx(reference.model.training.training_perplexity).epsilon(1e-4));
}

}  // namespace

TEST_CASE("topics") {
  const Corpus corpus = topics::synthetic_corpus({.documents = 14, .words = 25, .most_tokens = 12});
  check_fit(corpus, {.topics = 7, .holdout = 0.2, .iterations = 2}, 32);
  check_fit(corpus,
            {.method = TopicMethod::plsa_sparse, .topics = 100, .iterations = 2, .resident_shards = 1}, 32);
  check_fit(corpus, {.topics = 330, .iterations = 1}, 64);
  check_fit(corpus, {.topics = 7, .holdout = 0.2, .iterations = 1}, 1);
  for (const std::size_t group_size : {32, 1})
    check_fit(corpus, {.method = TopicMethod::lda_cvb, .topics = 50, .beta = 0.1, .iterations = 1},
              group_size);
  check_fit(corpus, {.method = TopicMethod::plsa_dense, .topics = 7, .iterations = 1}, 8);

  Corpus one_long_document{.offsets = {0, 1030}, .vocabulary_size = 1030};
  for (std::uint32_t word = 0; word < 1030; ++word) one_long_document.pairs.push_back({word, 1});
  check_fit(one_long_document, {.method = TopicMethod::plsa_sparse, .topics = 3, .iterations = 1}, 8);
}

TEST_CASE("hot terms, and with them the primitives") {
  const terms::SyntheticPosts posts(
      topics::synthetic_corpus({.documents = 200, .words = 700, .most_tokens = 12}));
  const terms::PostSet matches = posts.sample(12, 0);
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);
    const auto counter = terms::device_counter(device, posts.collection(), {{1, 2}}, {.max_piece = 1000});
    const terms::CountRequest request{matches, {TermRank::documents, matches.count(), 200, 0}, 5, {}, 2};
    CHECK_FALSE(terms::first_disagreement(*counter, *terms::reference_counter(posts.collection(), {{1, 2}}),
                                          request));
  }
}

TEST_CASE("primitives across several groups") {
  Device device = simulator();
  Primitives primitives(device);
  std::vector<std::uint32_t> values(9000);
  for (std::uint32_t index = 0; index < values.size(); ++index) values[index] = index * 7919 % 9000;
  Buffer<std::uint32_t> keys = device.upload<std::uint32_t>(values);
  Buffer<std::uint32_t> counts = device.allocate<std::uint32_t>(values.size());
  primitives.histogram(keys, counts);
  CHECK(device.download(counts.view()) == std::vector<std::uint32_t>(values.size(), 1));
  Buffer<std::uint32_t> best = device.allocate<std::uint32_t>(2);
  primitives.top_k(keys, best.view(), device.allocate<std::uint32_t>(2));
  CHECK(device.download(best.view()) == std::vector<std::uint32_t>{8999, 8998});
  primitives.sort(keys.view(), counts.view(), {8, 14});
  primitives.scan(counts, counts.view(), Scan::exclusive);
  CHECK(device.download(counts.view()).back() == values.size() - 1);
}

TEST_CASE("ARTMAP") {
  const auto check = [](ArtmapEngine& engine, const artmap::Blobs& blobs, const ArtmapOptions& options) {
    const Examples examples = artmap::synthetic_examples(blobs);
    const auto run = [&](ArtmapEngine& on) {
      ArtmapLearner learner(on, ArtmapModel::blank(examples, options));
      const ArtmapTrace trace = learner.learn(examples);
      return std::pair(trace.categories, ArtmapPredictor(on, learner.model()).predict(examples).classes);
    };
    ArtmapEngine reference = ArtmapEngine(Context::reference());
    CHECK(run(engine) == run(reference));
  };
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);
    ArtmapEngine compact(device, ArtmapKernel::compact);
    ArtmapEngine grid(device, ArtmapKernel::grid);
    check(grid, {.features = 3, .blobs = 7, .rows_per_blob = 5, .deviation = 0.8F, .classes = 3},
          {.max_categories = 14});
    check(compact, {.features = 270, .blobs = 2, .rows_per_blob = 2, .targets = 1}, {.members = 2});
  }
}

TEST_CASE("matrix product") {
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);
    MatrixProduct product(device);
    test::check_product<float>(device, product, {7, 20, 18});
    test::check_product<float>(device, product, {13, 3, 9, true, true, 0.5, 2, 1, 1});
  }
}

TEST_CASE("resampling and mel bands") {
  // Sun's format has the shortest header: the samples start at 24, and have 8 bits, 12 kHz and one channel.
  const std::string header(".snd\0\0\0\x18\xff\xff\xff\xff\0\0\0\2\0\0\x2e\xe0\0\0\0\1", 24);
  const test::TempDir folder;
  const Recording step{folder.write("step.au", header + std::string(70, 'a') + std::string(70, 'z'))};
  const auto last_energy = [&](audio::BandReader& reader) {
    float energy = 0;
    reader.read(
        {&step, 1}, {8000}, [&](const audio::BandPiece& piece) { energy = piece.energies.back(); }, nullptr);
    return energy;
  };
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);
    CHECK(last_energy(*audio::device_band_reader(device)) / last_energy(*audio::reference_band_reader()) ==
          doctest::Approx(1).epsilon(1e-4));
  }
}

TEST_CASE("speech features") {
  speech::Batch bands;
  for (const std::uint32_t frames : {1, 9}) test::add_recording(bands, frames, {{0, frames, frames}});
  test::add_recording(bands, 12, {{3, 12, 0}});
  const Matrix expected = speech::reference_featurizer()->staged(bands, {}, {}).frames;
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);
    CHECK(std::ranges::equal(speech::device_featurizer(device)->staged(bands, {}, {}).frames.values(),
                             expected.values(), [](float a, float b) { return std::abs(a - b) < 1e-4F; }));
  }
}

TEST_CASE("word network") {
  const speech::Topology topology({"h3w11,l3norm2,h2w2", Activation::softsign, 2, "l2"}, 2);
  const speech::Batch batch =
      speech::synthetic_batch({.frames = 9, .longest_recording = 99, .span_lengths = {4, 6}, .words = 2});
  const auto gradient = [&](speech::Networks& networks) {
    std::vector<float> found(topology.parameters);
    networks.loss(topology, batch)(speech::starting_weights(topology, 0, 0), found);
    return found;
  };
  for (const Shape shape : {Shape::gpu, Shape::cpu}) {
    Device device = simulator(shape);
    speech::DeviceNetworks networks(device, Gemm::automatic);
    CHECK(std::ranges::equal(gradient(networks), gradient(*speech::reference_networks()),
                             [](float a, float b) { return std::abs(a - b) < 1e-4F; }));
  }
}

TEST_CASE("planted race") {
  Device device = simulator();
  Buffer<int> out = device.allocate<int>(1);
  const Source source{"race.cl", "kernel void race(global int* out) { *out = get_global_id(0); }"};
  device.build(source).kernel<Kernel<Out<int>>>("race").launch({{1}, {2}}, out);
  CHECK(device.download(out.view())[0] <= 1);
}
