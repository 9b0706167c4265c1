// A batch of frames, the layers and weights of a network, and the interface that runs one on the other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/matrix.hpp>
#include <equirun/speech_model.hpp>
#include <memory>
#include <vector>

#include "lib/workloads/speech/lbfgs.hpp"

namespace equirun::speech {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// Frames [first, end) of a batch. It is never empty, and lies within one recording.
struct Span {
  static constexpr u32 background = UINT32_MAX;

  u32 first = 0;
  u32 end = 0;
  u32 word = background;
};

/// Concatenated recordings, with one frame in each row.
struct Batch {
  Matrix frames;               ///< Band energies, or a network's inputs.
  std::vector<u32> starts{0};  ///< Recording r has the frames from starts[r] up to starts[r + 1].
  std::vector<Span> spans;     ///< In any order.

  [[nodiscard]] std::size_t recording_of(u32 frame) const {
    return std::ranges::upper_bound(starts, frame) - starts.begin() - 1;
  }
};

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
  u32 width = 1;   ///< Frames in a window or pooled together. For the last two kinds, parts in a span.
  u32 inputs = 0;  ///< Values in a row of the layer below.
  u32 units = 0;   ///< Values in a row of its output.
  u32 norm = 0;    ///< The p of pooling by a norm; 0 for the mean.
  std::size_t first_weight = 0;

  [[nodiscard]] bool has_weights() const { return kind == convolution || kind == output; }
  /// Includes the row of biases.
  [[nodiscard]] std::size_t weight_rows() const {
    return has_weights() ? std::size_t{width} * inputs + 1 : 0;
  }
  /// Frames of a window that lie before its centre.
  [[nodiscard]] u32 lead() const { return (width - 1) / 2; }

  // For a convolution or a fixed pooling:
  /// The output rows that correspond to some input rows.
  [[nodiscard]] Range above(Range below) const {
    return kind == pooling ? Range{below.first / width, (below.end + width - 1) / width} : below;
  }
  /// The input rows that the output rows `own` depend on, in a recording with `rows_below` input rows.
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

  /// The convolutions and poolings over time, then word pooling, then the output layer.
  std::vector<Layer> layers;
  Activation activation;
  std::size_t parameters = 0;
  u32 stride = 1;   ///< Frames for each input row of word pooling.
  u32 context = 0;  ///< A span depends on no frame further off than this.

  [[nodiscard]] std::size_t depth() const { return layers.size() - 2; }
  [[nodiscard]] const Layer& word_pooling() const { return layers[depth()]; }
  [[nodiscard]] const Layer& output() const { return layers.back(); }
  /// The input rows of word pooling that cover these frames of a recording.
  [[nodiscard]] Range top(Range frames) const {
    return {frames.first / stride, (frames.end + stride - 1) / stride};
  }
};

/// LeCun uniform initialisation. The output biases start near the log-odds of a word, given `background` spans
/// without a word for each with one.
std::vector<float> starting_weights(const Topology& topology, u64 seed, double background);
/// Concatenates a model's matrices, and splits them again.
std::vector<float> joined_weights(const SpeechModel& model);
std::vector<Matrix> split_weights(const Topology& topology, std::span<const float> weights);

/// Throws InputError for a rate that FeatureSettings does not allow.
void check_rate(u32 rate);
/// Throws InputError unless the model's weights and word lengths match its architecture.
Topology checked_topology(const SpeechModel& model);

/// Runs a network, on devices or as the reference. Weights are a model's matrices, concatenated.
class Networks {
 public:
  virtual ~Networks() = default;

  /// The cross-entropy, summed over the batch's spans and the words. It is infinite if a sum overflows.
  /// The arguments must outlive it.
  virtual Objective loss(const Topology& topology, const Batch& batch) = 0;
  /// Spans by words. A span's row does not depend on the other spans.
  virtual Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) = 0;
};

std::unique_ptr<Networks> reference_networks();

}  // namespace equirun::speech
