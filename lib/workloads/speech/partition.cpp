#include "lib/workloads/speech/partition.hpp"

#include <deque>

#include "lib/base/require.hpp"
#include "lib/compute/distributed/calibration.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/features/device_featurizer.hpp"

namespace equirun::speech {

namespace {

using distributed::Calibration;
using distributed::DeviceGroup;

/// Each device fills its share of `result`, which starts as zeros. The ranks then merge their matrices.
Matrix fill_in_parts(DeviceGroup& group, Calibration& calibration, Matrix result, std::size_t parts,
                     const std::function<void(std::size_t, distributed::Share, Matrix&)>& fill) {
  if (parts == 0) return result;
  const auto prepare = [&](std::size_t local, std::size_t some) {
    return [&fill, local, some, unused = result]() mutable { fill(local, {0, some}, unused); };
  };
  const distributed::Partition partition =
      calibration.divide({{parts}, result.values().size_bytes()}, {prepare, parts});
  partition.for_each([&](std::size_t local) { fill(local, partition.share(local), result); });
  group.world().merge(std::as_writable_bytes(result.values()));
  return result;
}

class SplitFeaturizer final : public Featurizer {
 public:
  explicit SplitFeaturizer(DeviceGroup& group) : group_(group), calibration_(group) {
    for (Device& device : group.devices) featurizers_.emplace_back(device);
  }

 private:
  static constexpr u32 part_frames = 1024;

  Matrix cepstra(const FeatureInput& input) override {
    const auto fill = [&](std::size_t local, distributed::Share parts, Matrix& into) {
      const Range frames{narrow<u32>(parts.first * part_frames),
                         std::min(narrow<u32>(parts.end * part_frames), input.frames())};
      featurizers_[local].fill_cepstra(input, frames, into);
    };
    return fill_in_parts(group_, calibration_, Matrix(input.frames(), FeatureSettings::coefficients),
                         divide_up(input.frames(), part_frames), fill);
  }

  DeviceGroup& group_;
  Calibration calibration_;
  std::deque<DeviceFeaturizer> featurizers_;  // By local device.
};

class SplitNetworks final : public Networks {
 public:
  SplitNetworks(DeviceGroup& group, Gemm gemm) : group_(group), training_(group), predicting_(group) {
    for (Device& device : group.devices) networks_.emplace_back(device, gemm);
  }

  Objective loss(const Topology& topology, const Batch& batch) override {
    const Shards shards(topology, batch);
    require(!shards.ranges.empty(), "a batch without spans has no loss");
    const distributed::Partition partition = divide_gradient(shards);
    std::vector<std::shared_ptr<Gradient>> parts(networks_.size());
    partition.for_each([&](std::size_t local) {
      parts[local] = networks_[local].gradient(shards, range_of(partition.share(local)));
    });

    return [partition, parts](std::span<const float> weights, std::span<float> gradient) {
      partition.all_reduce([&](std::size_t local) {
        Gradient& part = *parts[local];
        part.accumulate(weights, false);
        return distributed::DeviceSums{local, part.stack.sums(), part.device.mark()};
      });
      double value = 0;
      if (!partition.locals().empty()) {
        LayerStack& first = parts[partition.locals().front()]->stack;
        first.finish_sums();
        value = first.take_gradient(gradient);
      }
      partition.broadcast_to_idle(std::as_writable_bytes(gradient));
      partition.broadcast_to_idle(std::as_writable_bytes(std::span(&value, 1)));
      return value;
    };
  }

  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override {
    const Shards shards(topology, batch);
    const auto fill = [&](std::size_t local, distributed::Share share, Matrix& into) {
      networks_[local].fill_logits(weights, shards, range_of(share), into);
    };
    return fill_in_parts(group_, predicting_, Matrix(batch.spans.size(), topology.output().units),
                         shards.ranges.size(), fill);
  }

 private:
  static Range range_of(distributed::Share share) {
    return {narrow<u32>(share.first), narrow<u32>(share.end)};
  }

  distributed::Partition divide_gradient(const Shards& shards) {
    distributed::DivisibleWork work{{shards.ranges.size()}};
    for (const PaddedLayer& layer : padded_layers(shards.topology, Pass::both))
      work.bytes += layer.gradient_floats() * sizeof(std::int64_t);
    // A shard's time is about proportional to its memory, since each row is written once and read a few times.
    for (const Range shard : shards.ranges)
      work.weights.push_back(static_cast<double>(BufferSizes(shards, shard, Pass::both).bytes()));
    const auto prepare = [&](std::size_t local, std::size_t some) {
      return [weights = std::vector<float>(shards.topology.parameters, 0.01F),
              part = networks_[local].gradient(shards, range_of({0, some}))] {
        part->accumulate(weights, false);
        part->device.finish();
      };
    };
    return training_.divide(work, {prepare, shards.ranges.size()});
  }

  DeviceGroup& group_;
  Calibration training_;
  Calibration predicting_;
  std::deque<DeviceNetworks> networks_;  // By local device.
};

}  // namespace

std::unique_ptr<Featurizer> split_featurizer(DeviceGroup& group) {
  return std::make_unique<SplitFeaturizer>(group);
}

std::unique_ptr<Networks> split_networks(DeviceGroup& group, Gemm gemm) {
  return std::make_unique<SplitNetworks>(group, gemm);
}

}  // namespace equirun::speech
