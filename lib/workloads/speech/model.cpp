#include <cmath>

#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"
#include "lib/workloads/speech/topology.hpp"

namespace equirun {

std::string_view to_string(Activation activation) {
  return activation == Activation::sigmoid ? "sigmoid" : "softsign";
}

std::size_t SpeechModel::parameters() const {
  std::size_t count = 0;
  for (const Matrix& layer : weights) count += layer.values().size();
  return count;
}

std::string SpeechModel::digest() const {
  Digest digest;
  for (const Matrix& layer : weights) digest.add_values(layer.values());
  return digest.text();
}

namespace speech {

void check_rate(u32 rate) {
  require(rate >= 8000 && rate <= 48000 && rate % 200 == 0,
          OPTION("rate") " is {}; it must be a multiple of 200 from 8000 to 48000", rate);
}

std::vector<float> starting_weights(const Topology& topology, u64 seed, double background) {
  constexpr u64 stream = u64{1} << 62;
  std::vector<float> weights(topology.parameters);
  for (const Layer& layer : topology.layers) {
    if (!layer.has_weights()) continue;
    const std::size_t inputs = layer.weight_rows() - 1;
    const float bound = std::sqrt(3 / static_cast<float>(inputs));
    for (std::size_t index = layer.first_weight; index < layer.first_weight + inputs * layer.units; ++index)
      weights[index] = bound * (2 * host::random_unit(host::random_bits(seed, stream, index).word[0]) - 1);
  }
  const u32 words = topology.output().units;
  std::fill(weights.end() - words, weights.end(),
            -host::exact_log(static_cast<float>(words * (1 + background))));
  return weights;
}

std::vector<float> joined_weights(const SpeechModel& model) {
  std::vector<float> all;
  for (const Matrix& layer : model.weights)
    all.insert(all.end(), layer.values().begin(), layer.values().end());
  return all;
}

std::vector<Matrix> split_weights(const Topology& topology, std::span<const float> weights) {
  std::vector<Matrix> matrices;
  for (const Layer& layer : topology.layers) {
    if (!layer.has_weights()) continue;
    const std::span<const float> own = weights.subspan(layer.first_weight, layer.weight_rows() * layer.units);
    matrices.emplace_back(layer.weight_rows(), layer.units, std::vector(own.begin(), own.end()));
  }
  return matrices;
}

Topology checked_topology(const SpeechModel& model) {
  Topology topology(model.architecture, model.words.size());
  check_rate(model.features.rate);
  require(std::ranges::count_if(topology.layers, &Layer::has_weights) == std::ssize(model.weights),
          "the model has {} matrices of weights, which does not go with its layers", model.weights.size());
  auto matrix = model.weights.begin();
  for (const Layer& layer : topology.layers) {
    if (!layer.has_weights()) continue;
    require(matrix->rows() == layer.weight_rows() && matrix->columns() == layer.units,
            "the model has {} by {} weights where its layers need {} by {}", matrix->rows(),
            matrix->columns(), layer.weight_rows(), layer.units);
    require(std::ranges::all_of(matrix->values(), [](float weight) { return std::isfinite(weight); }),
            "the model has a weight that is not finite");
    ++matrix;
  }
  require(model.shortest.size() == model.words.size() && model.longest.size() == model.words.size(),
          "the model lacks the lengths of its words");
  for (std::size_t word = 0; word < model.words.size(); ++word) {
    require(model.shortest[word] >= 1 && model.shortest[word] <= model.longest[word] &&
                model.longest[word] <= 2 * longest_span_seconds * FeatureSettings::frames_per_second,
            "the model has a word of {} to {} frames", model.shortest[word], model.longest[word]);
  }
  return topology;
}

}  // namespace speech

}  // namespace equirun
