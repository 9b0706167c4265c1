#include "lib/workloads/speech/device/device_networks.hpp"

#include "lib/base/require.hpp"
#include "lib/compute/limits.hpp"

namespace equirun::speech {

namespace {

/// On a CPU, a micro-batch should stay in the cache. On a GPU, it only has to finish before a display's watchdog fires.
u64 default_micro_batch_bytes(const Device& device) {
  const primitives::Tuning tuning = primitives::choose_tuning(device);
  const u64 best = device.info().type == DeviceType::cpu
                       ? tuning.units * (tunable::slice_mib_per_core.in(device.tuning()) << 20)
                       : u64{4} << 30;
  return std::min(best, tuning.units * unit_work(device.info(), tuning.target.shape) / 64);
}

struct Packing {
  std::vector<Range> micro_batches;  // Ranges of shards.
  BufferSizes capacity;
  bool all_tables_fit = false;
};

/// Packs shards into micro-batches. If a single shard does not fit, throws with the memory that it needs.
Packing pack(Device& device, const Shards& shards, Range some, Pass pass, u64 target_bytes) {
  const BufferSizes nothing(shards.topology.layers.size());
  Packing packing{.capacity = nothing};
  std::vector<BufferSizes> sizes;
  sizes.reserve(some.size());
  u64 table_bytes = 0;
  for (const Range shard : std::span(shards.ranges).subspan(some.first, some.size())) {
    packing.capacity = packing.capacity.at_least(sizes.emplace_back(shards, shard, pass));
    table_bytes += sizes.back().tables() * sizeof(float);
  }
  const u64 fixed_bytes = LayerStack::fixed_bytes(shards.topology, pass);
  require_buffer(
      device,
      std::max(packing.capacity.largest_bytes(), LayerStack::largest_fixed_bytes(shards.topology, pass)),
      "this network needs");
  require_memory(device, fixed_bytes + packing.capacity.bytes(), "this network needs at least");
  const u64 spare = free_memory(device) - fixed_bytes;
  const u64 most = std::min(spare, std::max(target_bytes, packing.capacity.bytes()));

  BufferSizes last = nothing;
  for (u32 shard = 0; shard < sizes.size(); ++shard) {
    last = last.plus(sizes[shard]);
    const BufferSizes capacity = packing.capacity.at_least(last);
    if (shard > 0 && capacity.bytes() <= most && capacity.largest_bytes() <= device.info().max_buffer_bytes) {
      packing.capacity = capacity;
      ++packing.micro_batches.back().end;
    } else {
      last = sizes[shard];
      packing.micro_batches.push_back({some.first + shard, some.first + shard + 1});
    }
  }
  packing.all_tables_fit = packing.capacity.bytes() + table_bytes <= spare;
  return packing;
}

}  // namespace

DeviceNetworks::DeviceNetworks(Device& device, Gemm gemm)
    : micro_batch_bytes(default_micro_batch_bytes(device)), kernels_(device, gemm) {}

void Gradient::accumulate(std::span<const float> weights, bool finishing) {
  stack.set_weights(weights);
  const std::size_t count = resident.size() + streamed.size();
  for (std::size_t index = 0; index < count; ++index) {
    const DeviceMicroBatch uploaded =
        streamed.empty() ? DeviceMicroBatch{} : upload_micro_batch(device, streamed[index]);
    const DeviceMicroBatch& current = streamed.empty() ? resident[index] : uploaded;
    stack.forward(current);
    stack.backward(current, index == 0, finishing && index + 1 == count);
  }
}

std::shared_ptr<Gradient> DeviceNetworks::gradient(const Shards& shards, Range some) {
  std::shared_ptr<Gradient> ready;
  kernels_.device.within_free_memory([&] {
    const Packing packing = pack(kernels_.device, shards, some, Pass::both, micro_batch_bytes);
    auto made = std::make_shared<Gradient>(
        Gradient{kernels_.device, {kernels_, shards.topology, packing.capacity, Pass::both}});
    for (const Range range : packing.micro_batches) {
      made->streamed.push_back(make_micro_batch(shards, range, Pass::both));
      if (!packing.all_tables_fit) continue;
      made->resident.push_back(upload_micro_batch(kernels_.device, made->streamed.back()));
      made->streamed.clear();
    }
    ready = std::move(made);
  });
  return ready;
}

Objective DeviceNetworks::loss(const Topology& topology, const Batch& batch) {
  const Shards shards(topology, batch);
  require(!shards.ranges.empty(), "a batch without spans has no loss");
  return [whole = gradient(shards, shards.all())](std::span<const float> weights, std::span<float> slopes) {
    whole->accumulate(weights, true);
    return whole->stack.take_gradient(slopes);
  };
}

Matrix DeviceNetworks::logits(const Topology& topology, std::span<const float> weights, const Batch& batch) {
  const Shards shards(topology, batch);
  Matrix all(batch.spans.size(), topology.output().units);
  fill_logits(weights, shards, shards.all(), all);
  return all;
}

void DeviceNetworks::fill_logits(std::span<const float> weights, const Shards& shards, Range some,
                                 Matrix& all) {
  if (some.size() == 0) return;
  kernels_.device.within_free_memory([&] {
    const Packing packing = pack(kernels_.device, shards, some, Pass::forward, micro_batch_bytes);
    LayerStack stack(kernels_, shards.topology, packing.capacity, Pass::forward);
    stack.set_weights(weights);
    std::size_t place = shards.segments[shards.ranges[some.first].first].spans.first;
    for (const Range range : packing.micro_batches) {
      const DeviceMicroBatch current =
          upload_micro_batch(kernels_.device, make_micro_batch(shards, range, Pass::forward));
      const MatrixView<float> top = stack.forward(current);
      const std::vector<float> found = kernels_.device.download(top.values.slice(0, top.rows * top.pitch));
      for (std::size_t row = 0; row < top.rows; ++row)
        std::copy_n(&found[row * top.pitch], all.columns(), all.row(shards.order[place++]).begin());
    }
  });
}

}  // namespace equirun::speech
