// The network of Miller (2011), written for reading: one whole recording at a time, in double precision.
#include <cmath>

#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

namespace {

using Row = std::vector<double>;
using Rows = std::vector<Row>;

double logistic(double x) {
  return 1 / (1 + std::exp(-x));
}

class ReferenceNetwork {
 public:
  ReferenceNetwork(const Topology& topology, std::span<const float> weights)
      : gradient(weights.size()), topology_(topology), weights_(weights) {}

  /// Runs the layers below word pooling over a recording.
  void forward(const Matrix& frames, Range recording) {
    values_.assign(1, {});
    for (u32 t = recording.first; t < recording.end; ++t)
      values_[0].emplace_back(frames.row(t).begin(), frames.row(t).end());
    for (std::size_t depth = 0; depth < topology_.depth(); ++depth) {
      const Layer& layer = topology_.layers[depth];
      const auto count = static_cast<u32>(values_.back().size());
      Rows out;
      for (u32 t = 0; t < layer.above({0, count}).end; ++t) {
        out.push_back(layer.has_weights() ? activated(affine(layer, values_.back(), window_start(layer, t)))
                                          : pool(layer, values_.back(), layer.below({t, t + 1}, count)));
      }
      values_.push_back(std::move(out));
    }
    deltas_ = zeros_like(values_.back());
  }

  /// For a span of the recording that forward() last ran on.
  Row logits(Range span) {
    const Layer& pooling = topology_.word_pooling();
    parts_.clear();
    for (u32 part = 0; part < pooling.width; ++part)
      parts_.push_back(pool(pooling, values_.back(), pooling.part(topology_.top(span), part)));
    return affine(topology_.output(), parts_, 0);
  }

  /// Returns the loss of a span, and backpropagates it through the output layer and word pooling.
  double span_loss(Range span, u32 word) {
    Row delta = logits(span);
    double loss = 0;
    for (u32 unit = 0; unit < delta.size(); ++unit) {
      const double z = delta[unit];
      const double target = unit == word ? 1 : 0;
      loss += std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))) - target * z;
      delta[unit] = logistic(z) - target;
    }
    Rows part_deltas = zeros_like(parts_);
    affine_backward(topology_.output(), parts_, 0, delta, part_deltas);
    const Layer& pooling = topology_.word_pooling();
    for (u32 part = 0; part < pooling.width; ++part) {
      pool_backward(pooling, values_.back(), pooling.part(topology_.top(span), part), parts_[part],
                    part_deltas[part], deltas_);
    }
    return loss;
  }

  /// Backpropagates through the remaining layers, once for all of the recording's spans.
  void backward() {
    for (std::size_t depth = topology_.depth(); depth-- > 0;) {
      const Layer& layer = topology_.layers[depth];
      const Rows& in = values_[depth];
      const Rows& out = values_[depth + 1];
      Rows below = zeros_like(in);
      for (u32 t = 0; t < out.size(); ++t) {
        if (layer.has_weights()) {
          for (u32 unit = 0; unit < layer.units; ++unit) deltas_[t][unit] *= slope(out[t][unit]);
          affine_backward(layer, in, window_start(layer, t), deltas_[t], below);
        } else {
          pool_backward(layer, in, layer.below({t, t + 1}, static_cast<u32>(in.size())), out[t], deltas_[t],
                        below);
        }
      }
      deltas_ = std::move(below);
    }
  }

  std::vector<double> gradient;

 private:
  static Rows zeros_like(const Rows& rows) { return {rows.size(), Row(rows.front().size())}; }
  static long window_start(const Layer& layer, u32 t) { return long{t} - layer.lead(); }

  [[nodiscard]] Row activated(Row row) const {
    for (double& x : row)
      x = topology_.activation == Activation::sigmoid ? logistic(x) : x / (1 + std::abs(x));
    return row;
  }

  [[nodiscard]] double slope(double y) const {
    return topology_.activation == Activation::sigmoid ? y * (1 - y) : (1 - std::abs(y)) * (1 - std::abs(y));
  }

  /// Calls visit(row, column, first weight) for each input of a window that lies inside the recording.
  template <class Visit>
  static void for_each_input(const Layer& layer, const Rows& in, long start, const Visit& visit) {
    for (long j = std::max(-start, 0L); j < layer.width && start + j < std::ssize(in); ++j) {
      for (u32 c = 0; c < layer.inputs; ++c)
        visit(start + j, c, layer.first_weight + (j * layer.inputs + c) * layer.units);
    }
  }

  static std::size_t first_bias(const Layer& layer) {
    return layer.first_weight + (layer.weight_rows() - 1) * layer.units;
  }

  [[nodiscard]] Row affine(const Layer& layer, const Rows& in, long start) const {
    const std::span<const float> biases = weights_.subspan(first_bias(layer), layer.units);
    Row out(biases.begin(), biases.end());
    for_each_input(layer, in, start, [&](long t, u32 c, std::size_t first) {
      for (u32 unit = 0; unit < layer.units; ++unit) out[unit] += in[t][c] * weights_[first + unit];
    });
    return out;
  }

  void affine_backward(const Layer& layer, const Rows& in, long start, const Row& delta, Rows& below) {
    for (u32 unit = 0; unit < layer.units; ++unit) gradient[first_bias(layer) + unit] += delta[unit];
    for_each_input(layer, in, start, [&](long t, u32 c, std::size_t first) {
      for (u32 unit = 0; unit < layer.units; ++unit) {
        gradient[first + unit] += in[t][c] * delta[unit];
        below[t][c] += weights_[first + unit] * delta[unit];
      }
    });
  }

  static Row pool(const Layer& layer, const Rows& in, Range run) {
    Row out(layer.units);
    for (u32 c = 0; c < layer.units; ++c) {
      double sum = 0;
      for (u32 t = run.first; t < run.end; ++t)
        sum += layer.norm == 0 ? in[t][c] : std::pow(std::abs(in[t][c]), layer.norm);
      out[c] = layer.norm == 0 ? sum / run.size() : std::pow(sum, 1.0 / layer.norm);
    }
    return out;
  }

  static void pool_backward(const Layer& layer, const Rows& in, Range run, const Row& out, const Row& delta,
                            Rows& below) {
    for (u32 t = run.first; t < run.end; ++t) {
      for (u32 c = 0; c < layer.units; ++c) {
        const double x = in[t][c];
        if (layer.norm == 0) {
          below[t][c] += delta[c] / run.size();
        } else if (x != 0) {
          below[t][c] += delta[c] * std::copysign(std::pow(std::abs(x) / out[c], layer.norm - 1), x);
        }
      }
    }
  }

  const Topology& topology_;
  std::span<const float> weights_;
  std::vector<Rows> values_;  // The frames, and then each layer's rows.
  Rows deltas_;
  Rows parts_;
};

/// Calls visit(index, frames of its recording) for each span, and done() after each recording that has any.
template <class Visit, class Done>
void for_each_span(ReferenceNetwork& network, const Batch& batch, const Visit& visit, const Done& done) {
  std::vector<std::vector<std::size_t>> spans(batch.starts.size() - 1);
  for (std::size_t index = 0; index < batch.spans.size(); ++index)
    spans[batch.recording_of(batch.spans[index].first)].push_back(index);
  for (std::size_t recording = 0; recording < spans.size(); ++recording) {
    if (spans[recording].empty()) continue;
    const u32 start = batch.starts[recording];
    network.forward(batch.frames, {start, batch.starts[recording + 1]});
    for (const std::size_t index : spans[recording])
      visit(index, Range{batch.spans[index].first - start, batch.spans[index].end - start});
    done();
  }
}

class ReferenceNetworks final : public Networks {
 public:
  Objective loss(const Topology& topology, const Batch& batch) override {
    return [&topology, &batch](std::span<const float> weights, std::span<float> gradient) {
      ReferenceNetwork network(topology, weights);
      double loss = 0;
      for_each_span(
          network, batch,
          [&](std::size_t index, Range span) { loss += network.span_loss(span, batch.spans[index].word); },
          [&] { network.backward(); });
      std::ranges::transform(network.gradient, gradient.begin(),
                             [](double x) { return static_cast<float>(x); });
      return loss;
    };
  }

  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override {
    ReferenceNetwork network(topology, weights);
    Matrix all(batch.spans.size(), topology.output().units);
    const auto keep = [&](std::size_t index, Range span) {
      std::ranges::transform(network.logits(span), all.row(index).begin(),
                             [](double x) { return static_cast<float>(x); });
    };
    for_each_span(network, batch, keep, [] {});
    return all;
  }
};

}  // namespace

std::unique_ptr<Networks> reference_networks() {
  return std::make_unique<ReferenceNetworks>();
}

}  // namespace equirun::speech
