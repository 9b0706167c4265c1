// An Architecture, parsed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/speech_model.hpp>
#include <vector>

namespace equirun::speech {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

constexpr u32 longest_span_seconds = 60;
constexpr u32 most_parts = 32;

/// The rows from `first` up to `end`.
struct Range {
  u32 first = 0;
  u32 end = 0;

  [[nodiscard]] u32 size() const { return end - first; }
};

struct Layer {
  enum Kind { convolution, pooling, word_pooling, output };

  Kind kind = convolution;
  u32 width = 1;   ///< Frames in a window or a run; for the last two kinds, parts in a span.
  u32 inputs = 0;  ///< Values in a row of the layer below.
  u32 units = 0;   ///< Values in a row of its own.
  u32 norm = 0;    ///< The p of pooling by a norm; 0 for the mean.
  std::size_t first_weight = 0;

  [[nodiscard]] bool has_weights() const { return kind == convolution || kind == output; }
  /// With the biases' row.
  [[nodiscard]] std::size_t weight_rows() const {
    return has_weights() ? std::size_t{width} * inputs + 1 : 0;
  }
  /// Frames of a window that lie before its centre.
  [[nodiscard]] u32 lead() const { return (width - 1) / 2; }

  // For a convolution or a fixed pooling:
  /// The rows that stand for those of the layer below.
  [[nodiscard]] Range above(Range below) const {
    return kind == pooling ? Range{below.first / width, (below.end + width - 1) / width} : below;
  }
  /// The rows that `own` are made from, in a recording that has `rows_below`.
  [[nodiscard]] Range below(Range own, u32 rows_below) const {
    if (kind == pooling) return {own.first * width, std::min(own.end * width, rows_below)};
    return {own.first - std::min(own.first, lead()), std::min(own.end + width - 1 - lead(), rows_below)};
  }
  /// For word pooling: the rows of one part of a span.
  [[nodiscard]] Range part(Range span, u32 index) const {
    const u32 first = span.first + index * span.size() / width;
    return {first, std::max(span.first + (index + 1) * span.size() / width, first + 1)};
  }
};

struct Topology {
  /// Throws InputError, saying what is wrong with the description.
  Topology(const Architecture& architecture, std::size_t words);

  /// The layers that work along time, then word pooling, then the outputs.
  std::vector<Layer> layers;
  Activation activation;
  std::size_t parameters = 0;
  u32 stride = 1;   ///< Frames to a row that word pooling takes.
  u32 context = 0;  ///< A span depends on no frame further off than this.

  [[nodiscard]] std::size_t depth() const { return layers.size() - 2; }
  [[nodiscard]] const Layer& word_pooling() const { return layers[depth()]; }
  [[nodiscard]] const Layer& output() const { return layers.back(); }
  /// The rows that word pooling takes for these frames of a recording.
  [[nodiscard]] Range top(Range frames) const {
    return {frames.first / stride, (frames.end + stride - 1) / stride};
  }
};

/// Uniform, with a variance of 1 over a unit's inputs. The outputs' biases start near the odds of a word, given so
/// many `background` spans for each.
std::vector<float> starting_weights(const Topology& topology, u64 seed, double background);
/// A model's weights, one matrix after another, and back.
std::vector<float> joined_weights(const SpeechModel& model);
std::vector<Matrix> split_weights(const Topology& topology, std::span<const float> weights);

/// Throws InputError for a rate that FeatureSettings does not allow.
void check_rate(u32 rate);
/// Throws InputError unless the model's parts go together.
Topology checked_topology(const SpeechModel& model);

}  // namespace equirun::speech
