#include <map>

#include "lib/base/digest.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/synthetic.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::speech;

namespace {

struct NetworkCase {
  Architecture architecture;
  u32 words;
  std::string_view digest;  // Of the loss, the gradient and the logits, from runs that matched the reference.
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a throw only fails the test.
const std::vector<NetworkCase> network_cases{
    {{"h20w7", Activation::softsign, 4, "mean"}, 3, "8378cef756f7d9faf6241be7d2d5d59b"},
    {{"h17w3,mean2,h33w4", Activation::sigmoid, 3, "l2"}, 17, "649669f5541e754e76c51a72a330593c"},
    {{"l3norm3,h16w1,l2norm2,h5w5,l1norm2,l5norm2", Activation::softsign, 5, "mean"},
     1,
     "1043bb2f2f829954fdb3f1cc6182a24c"},
    {{"h35w21", Activation::softsign, 4, "mean"}, 2, "88c60c5ef78eb9dce94564e7c7a116d6"},
    {{"h3w12,mean2,h2w3", Activation::sigmoid, 2, "mean"}, 2, "ed3f9ba8c49dc21daa33135cd042019f"},
    {{"mean2", Activation::softsign, 1, "l7"}, 2, "f39bd273dc1c093ef6c70ff5e7ecbbbd"},
};

/// Spans from one frame to more than a shard's, which overlap and touch the ends of recordings.
Batch awkward_batch(u32 words) {
  Batch batch = synthetic_batch({.frames = 9001,
                                 .longest_recording = 700,
                                 .span_lengths = {1, 40},
                                 .words = words,
                                 .gaps_and_overlaps = true});
  batch.starts.erase(batch.starts.begin() + 3, batch.starts.begin() + 12);
  REQUIRE(batch.starts[3] - batch.starts[2] > 2100);
  batch.spans.push_back({batch.starts[2], batch.starts[3], 0});
  // A norm of zeros has no slope of its own.
  std::ranges::fill(batch.frames.values().subspan(130, 260), 0.0F);
  return batch;
}

std::vector<float> weights_for(const Topology& topology) {
  std::vector<float> weights = starting_weights(topology, 1, 0);
  for (std::size_t index = 0; index < weights.size(); ++index)
    weights[index] += static_cast<float>(index % 7) / 64;
  return weights;
}

struct Evaluation {
  double loss;
  std::vector<float> gradient;
  Matrix logits;

  [[nodiscard]] std::string digest() const {
    return digest_of(std::span(&loss, 1), gradient, logits.values());
  }
};

Evaluation evaluate(Networks& networks, const Topology& topology, const Batch& batch) {
  const std::vector<float> weights = weights_for(topology);
  Evaluation found{0, std::vector<float>(weights.size()), networks.logits(topology, weights, batch)};
  const Objective loss = networks.loss(topology, batch);
  loss(found.gradient, found.gradient);  // Nothing of one evaluation may be left for the next.
  found.loss = loss(weights, found.gradient);
  return found;
}

/// The worst difference, against the largest value.
double worst_error(std::span<const float> found, std::span<const float> expected) {
  REQUIRE(found.size() == expected.size());
  double error = 0;
  double size = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    error = std::isnan(found[index]) ? INFINITY
                                     : std::max<double>(error, std::abs(found[index] - expected[index]));
    size = std::max<double>(size, std::abs(expected[index]));
  }
  return error / size;
}

/// Float sums of 2,000 terms keep about six digits; a wrong formula keeps one or two.
void check_close(const Topology& topology, const Evaluation& found, const Evaluation& expected) {
  CHECK(std::abs(found.loss / expected.loss - 1) < 1e-5);
  CHECK(worst_error(found.logits.values(), expected.logits.values()) < 2e-5);
  const std::vector<Matrix> layers = split_weights(topology, found.gradient);
  const std::vector<Matrix> expected_layers = split_weights(topology, expected.gradient);
  for (std::size_t index = 0; index < layers.size(); ++index)
    CHECK(worst_error(layers[index].values(), expected_layers[index].values()) < 5e-5);
}

}  // namespace

TEST_CASE("a description gives its layers") {
  const Topology topology({"h256w7, mean2,h128w5,l3norm2", Activation::sigmoid, 4, "l2"}, 10);
  CHECK(topology.parameters == (7 * 13 + 1) * 256 + (5 * 256 + 1) * 128 + (4 * 128 + 1) * 10);
  CHECK(topology.stride == 4);
  CHECK(topology.context == 3 + 1 + 2 * 2 + 2);
  CHECK(topology.layers[3].norm == 3);
  CHECK(topology.word_pooling().norm == 2);

  const std::map<std::string, std::string> refusals{{"", "is not a layer"},
                                                    {"h200", "h200\" is not a layer"},
                                                    {"h200w7,", "is not a layer"},
                                                    {"h200w7x", "is not a layer"},
                                                    {"h0w7", "the units in"},
                                                    {"h9w99999999999", "the frames in"},
                                                    {"l0norm2", "the norm in"},
                                                    {"mean20,mean20", "pools more than"},
                                                    {"h16384w1,h16384w9", "the limit is"}};
  for (const auto& refusal : refusals) CHECK_FAILS(InputError, refusal.second, Topology({refusal.first}, 10));
  CHECK_FAILS(InputError, "or a norm such as l2", Topology({.pooling = "max"}, 10));
  CHECK_FAILS(InputError, "parts must be", Topology({.parts = 0}, 10));
}

TEST_CASE("a span's parts are those of the paper") {
  const Layer pooling{Layer::word_pooling, 4};
  const auto bounds = [&](Range span) {
    std::vector<u32> all;
    for (u32 part = 0; part < 4; ++part)
      all.insert(all.end(), {pooling.part(span, part).first, pooling.part(span, part).end});
    return all;
  };
  CHECK(bounds({10, 20}) == std::vector<u32>{10, 12, 12, 15, 15, 17, 17, 20});
  CHECK(bounds({5, 7}) == std::vector<u32>{5, 6, 5, 6, 6, 7, 6, 7});
}

TEST_CASE("the reference's gradient is that of finite differences") {
  const auto reference = reference_networks();
  for (const NetworkCase& each : network_cases) {
    CAPTURE(each.architecture.layers);
    const Topology topology(each.architecture, each.words);
    const Batch batch = synthetic_batch({.frames = 60,
                                         .longest_recording = 40,
                                         .span_lengths = {1, 20},
                                         .words = each.words,
                                         .gaps_and_overlaps = true});
    const Objective loss = reference->loss(topology, batch);
    std::vector<float> weights = weights_for(topology);
    std::vector<float> gradient(weights.size());
    std::vector<float> differences(weights.size());
    for (std::size_t index = 0; index < weights.size(); index += 1 + weights.size() / 400) {
      const float own = weights[index];
      const float above = weights[index] = own + 1e-5F;
      const double rise = loss(weights, gradient);
      const float below = weights[index] = own - 1e-5F;
      differences[index] = static_cast<float>((rise - loss(weights, gradient)) / (double{above} - below));
      weights[index] = own;
    }
    loss(weights, gradient);
    for (std::size_t index = 0; index < weights.size(); ++index) {
      if (index % (1 + weights.size() / 400) == 0)
        CHECK(differences[index] == doctest::Approx(gradient[index]).epsilon(1e-5));
    }
  }
}

TEST_CASE("loss, gradient and logits match the reference, with one digest for every size of micro-batch") {
  for (const NetworkCase& each : network_cases) {
    CAPTURE(each.architecture.layers);
    const Topology topology(each.architecture, each.words);
    const Batch batch = awkward_batch(each.words);
    REQUIRE(Shards(topology, batch).ranges.size() >= 4);
    const Evaluation expected = evaluate(*reference_networks(), topology, batch);
    test::on_every_device([&](Device& device) {
      DeviceNetworks networks(device, Gemm::automatic);
      const Evaluation found = evaluate(networks, topology, batch);
      check_close(topology, found, expected);
      CHECK(found.digest() == each.digest);
      for (const u64 bytes : {1, 2'000'000}) {
        networks.micro_batch_bytes = bytes;
        CHECK(evaluate(networks, topology, batch).digest() == each.digest);
      }
    });
  }
}

TEST_CASE("too little memory is refused with an amount that works, and gives the same bits") {
  const NetworkCase& known = network_cases[1];
  const Topology topology(known.architecture, known.words);
  const Batch batch = awkward_batch(known.words);
  test::on_every_device([&](Device& any) {
    DeviceOptions options = any.options();
    options.memory_limit = 1 << 16;
    Device small(any.info(), options);
    DeviceNetworks cramped(small, Gemm::automatic);
    const std::string message = test::message_of<InputError>([&] { cramped.loss(topology, batch); });
    REQUIRE(message.starts_with("device_memory is 64K, but this network needs at least "));
    options.memory_limit = std::stoull(message.substr(message.rfind(' '))) << 10;
    Device enough(any.info(), options);
    DeviceNetworks networks(enough, Gemm::automatic);
    CHECK(evaluate(networks, topology, batch).digest() == known.digest);
  });
}

TEST_CASE("a sum that would overflow gives an infinite loss") {
  const Topology topology({"mean1"}, 2);
  const Batch batch =
      synthetic_batch({.frames = 50, .longest_recording = 50, .span_lengths = {1, 9}, .words = 2});
  test::on_every_device([&](Device& device) {
    DeviceNetworks networks(device, Gemm::automatic);
    const Objective loss = networks.loss(topology, batch);
    std::vector<float> gradient(topology.parameters);
    for (const float weight : {1e9F, NAN})
      CHECK(loss(std::vector(topology.parameters, weight), gradient) == INFINITY);
    CHECK(std::isfinite(loss(std::vector(topology.parameters, 1.0F), gradient)));
  });
}

TEST_CASE("L-BFGS finds the floor of Rosenbrock's valley, and keeps off a wall") {
  const Objective valley = [](std::span<const float> point, std::span<float> gradient) -> double {
    const double x = point[0];
    const double y = point[1];
    gradient[0] = static_cast<float>(-400 * x * (y - x * x) - 2 * (1 - x));
    gradient[1] = static_cast<float>(200 * (y - x * x));
    return y > 1.2 ? INFINITY : 100 * (y - x * x) * (y - x * x) + (1 - x) * (1 - x);
  };
  std::vector<float> point{-1.2F, 1};
  const Descent descent = minimise(valley, point, 100);
  CHECK(descent.first_value == doctest::Approx(24.2));
  CHECK(descent.last_value < 1e-9);
  CHECK(point[0] == doctest::Approx(1).epsilon(1e-4));
  CHECK(descent.evaluations < 80);  // Steepest descent takes thousands.
}
