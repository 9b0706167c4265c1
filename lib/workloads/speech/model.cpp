#include <charconv>
#include <cmath>
#include <optional>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/workloads/speech/network.hpp"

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

namespace {

constexpr u32 most_layers = 32;
constexpr u32 most_units = 16384;
constexpr u32 most_width = 201;
constexpr u32 most_norm = 16;
constexpr u32 most_stride = 100;
constexpr u32 most_words = 65536;
constexpr std::size_t most_parameters = std::size_t{1} << 28;

/// Takes `word` and the number after it from the front of `text`.
std::optional<u32> take_number(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return std::nullopt;
  u32 number = 0;
  const auto [end, error] = std::from_chars(text.data() + word.size(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc{} ? number : UINT32_MAX;
}

u32 within(u32 number, u32 most, std::string_view what, std::string_view description) {
  require(number >= 1 && number <= most, "{} in {} must be from 1 to {}", what, io::excerpt(description),
          most);
  return number;
}

Layer parse_layer(std::string_view description, u32 inputs) {
  std::string_view rest = description;
  Layer layer{.kind = Layer::pooling, .inputs = inputs, .units = inputs};
  std::optional<u32> width;
  if (const auto units = take_number(rest, "h")) {
    layer.kind = Layer::convolution;
    layer.units = within(*units, most_units, "the units", description);
    width = take_number(rest, "w");
  } else if (const auto norm = take_number(rest, "l")) {
    layer.norm = within(*norm, most_norm, "the norm", description);
    width = take_number(rest, "norm");
  } else {
    width = take_number(rest, "mean");
  }
  if (!width || !rest.empty()) {
    reject(
        OPTION("layers") ": {} is not a layer; write a convolution as h200w7, and pooling as mean2 or "
        "l2norm3, with commas between",
        io::excerpt(description));
  }
  layer.width = within(*width, most_width, "the frames", description);
  return layer;
}

u32 parse_word_pooling(std::string_view description) {
  if (description == "mean") return 0;
  std::string_view rest = description;
  const auto norm = take_number(rest, "l");
  if (!norm || !rest.empty())
    reject(OPTION("pooling") " is mean, or a norm such as l2, not {}", io::excerpt(description));
  return within(*norm, most_norm, "the norm", description);
}

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

Topology::Topology(const Architecture& architecture, std::size_t words)
    : activation(architecture.activation) {
  require(words >= 1 && words <= most_words, "a dictionary holds 1 to {} words, not {}", most_words, words);
  require(architecture.parts >= 1 && architecture.parts <= most_parts, "parts must be from 1 to {}, not {}",
          most_parts, architecture.parts);
  const std::string_view text = architecture.layers;
  u32 values = FeatureSettings::coefficients;
  for (std::size_t first = 0; first <= text.size();) {
    require(layers.size() < most_layers, "a network has at most {} layers", most_layers);
    const std::size_t end = std::min(text.find(',', first), text.size());
    const Layer& layer =
        layers.emplace_back(parse_layer(without_spaces(text.substr(first, end - first)), values));
    values = layer.units;
    context += stride * (layer.kind == Layer::pooling ? layer.width - 1 : layer.width / 2);
    if (layer.kind == Layer::pooling) stride *= layer.width;
    require(stride <= most_stride, "{} pools more than {} frames into one", io::excerpt(text), most_stride);
    first = end + 1;
  }
  layers.push_back(
      {Layer::word_pooling, architecture.parts, values, values, parse_word_pooling(architecture.pooling)});
  layers.push_back({Layer::output, architecture.parts, values, static_cast<u32>(words)});
  for (Layer& layer : layers) {
    layer.first_weight = parameters;
    parameters += layer.weight_rows() * layer.units;
  }
  require(parameters <= most_parameters, "{} has {} weights; the limit is {}", io::excerpt(text), parameters,
          most_parameters);
}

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
