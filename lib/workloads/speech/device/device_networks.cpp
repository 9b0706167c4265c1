#include "lib/workloads/speech/device/device_networks.hpp"

#include "lib/base/require.hpp"
#include "lib/compute/limits.hpp"
#include "lib/workloads/speech/tuning.hpp"

namespace equirun::speech {

namespace {

/// A CPU does best with slices that stay in its cache. A GPU's only have to be short enough for a watchdog.
u64 default_slice_bytes(const Device& device) {
  const primitives::Tuning tuning = primitives::choose_tuning(device);
  const u64 best = device.info().type == DeviceType::cpu
                       ? tuning.units * (tunable::slice_mib_per_core.in(device.tuning()) << 20)
                       : u64{4} << 30;
  return std::min(best, tuning.units * unit_work(device.info(), tuning.target.shape) / 64);
}

}  // namespace

DeviceNetworks::DeviceNetworks(Device& device, Gemm gemm)
    : slice_bytes(default_slice_bytes(device)), kernels_(device, gemm) {}

DeviceNetworks::Slicing DeviceNetworks::slice(const Topology& topology, const Batch& batch,
                                              const Units& units, Range some, Pass pass) const {
  const Needs nothing(topology.layers.size());
  Slicing slicing{.room = nothing};
  std::vector<Needs> needs;
  needs.reserve(some.size());
  u64 table_bytes = 0;
  for (const Range unit : std::span(units.units).subspan(some.first, some.size())) {
    slicing.room = slicing.room.at_least(needs.emplace_back(topology, batch, units, unit, pass));
    table_bytes += needs.back().tables() * sizeof(float);
  }
  const u64 fixed_bytes = Stack::fixed_bytes(topology, pass);
  require_buffer(kernels_.device,
                 std::max(slicing.room.largest_bytes(), Stack::largest_fixed_bytes(topology, pass)),
                 "this network needs");
  require_memory(kernels_.device, fixed_bytes + slicing.room.bytes(), "this network needs at least");
  const u64 spare = free_memory(kernels_.device) - fixed_bytes;
  const u64 most = std::min(spare, std::max(slice_bytes, slicing.room.bytes()));

  Needs last = nothing;
  for (u32 unit = 0; unit < needs.size(); ++unit) {
    last = last.plus(needs[unit]);
    const Needs room = slicing.room.at_least(last);
    if (unit > 0 && room.bytes() <= most && room.largest_bytes() <= kernels_.device.info().max_buffer_bytes) {
      slicing.room = room;
      ++slicing.slices.back().end;
    } else {
      last = needs[unit];
      slicing.slices.push_back({some.first + unit, some.first + unit + 1});
    }
  }
  slicing.all_tables_fit = slicing.room.bytes() + table_bytes <= spare;
  return slicing;
}

void Gradient::add_up(std::span<const float> weights, bool closing) {
  stack.set_weights(weights);
  const std::size_t count = resident.size() + streamed.size();
  for (std::size_t index = 0; index < count; ++index) {
    const DeviceSlice passing = streamed.empty() ? DeviceSlice{} : upload_slice(device, streamed[index]);
    const DeviceSlice& current = streamed.empty() ? resident[index] : passing;
    stack.forward(current);
    stack.backward(current, index == 0, closing && index + 1 == count);
  }
}

std::shared_ptr<Gradient> DeviceNetworks::gradient(const Topology& topology, const Batch& batch,
                                                   const Units& units, Range some) {
  std::shared_ptr<Gradient> ready;
  kernels_.device.within_free_memory([&] {
    const Slicing slicing = slice(topology, batch, units, some, Pass::both);
    auto made =
        std::make_shared<Gradient>(Gradient{kernels_.device, {kernels_, topology, slicing.room, Pass::both}});
    for (const Range range : slicing.slices) {
      made->streamed.push_back(make_slice(topology, batch, units, range, Pass::both));
      if (!slicing.all_tables_fit) continue;
      made->resident.push_back(upload_slice(kernels_.device, made->streamed.back()));
      made->streamed.clear();
    }
    ready = std::move(made);
  });
  return ready;
}

Objective DeviceNetworks::loss(const Topology& topology, const Batch& batch) {
  const Units units(topology, batch);
  require(!units.units.empty(), "a batch without spans has no loss");
  return [whole = gradient(topology, batch, units, units.all())](std::span<const float> weights,
                                                                 std::span<float> slopes) {
    whole->add_up(weights, true);
    return whole->stack.take_gradient(slopes);
  };
}

Matrix DeviceNetworks::logits(const Topology& topology, std::span<const float> weights, const Batch& batch) {
  const Units units(topology, batch);
  Matrix all(batch.spans.size(), topology.output().units);
  fill_logits(topology, weights, batch, units, units.all(), all);
  return all;
}

void DeviceNetworks::fill_logits(const Topology& topology, std::span<const float> weights, const Batch& batch,
                                 const Units& units, Range some, Matrix& all) {
  if (some.size() == 0) return;
  kernels_.device.within_free_memory([&] {
    const Slicing slicing = slice(topology, batch, units, some, Pass::forward);
    Stack stack(kernels_, topology, slicing.room, Pass::forward);
    stack.set_weights(weights);
    std::size_t place = units.stretches[units.units[some.first].first].spans.first;
    for (const Range range : slicing.slices) {
      const DeviceSlice current =
          upload_slice(kernels_.device, make_slice(topology, batch, units, range, Pass::forward));
      const MatrixView<float> top = stack.forward(current);
      const std::vector<float> found = kernels_.device.download(top.values.slice(0, top.rows * top.pitch));
      for (std::size_t row = 0; row < top.rows; ++row)
        std::copy_n(&found[row * top.pitch], all.columns(), all.row(units.order[place++]).begin());
    }
  });
}

}  // namespace equirun::speech
