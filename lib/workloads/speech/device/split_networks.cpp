#include "lib/workloads/speech/device/split_networks.hpp"

#include <deque>

#include "lib/base/require.hpp"
#include "lib/compute/distributed/crew.hpp"
#include "lib/workloads/speech/device/device_networks.hpp"

namespace equirun::speech {

namespace {

Range units_of(team::Share share) {
  return {narrow<u32>(share.first), narrow<u32>(share.end)};
}

class SplitNetworks final : public Networks {
 public:
  SplitNetworks(team::Roster& roster, Gemm gemm) : roster_(roster), training_(roster), predicting_(roster) {
    for (Device& device : roster.devices) networks_.emplace_back(device, gemm);
  }

  Objective loss(const Topology& topology, const Batch& batch) override {
    const Units units(topology, batch);
    require(!units.units.empty(), "a batch without spans has no loss");
    const team::Crew crew = choose_trainers(topology, batch, units);
    std::vector<std::shared_ptr<Gradient>> parts(networks_.size());
    crew.each([&](std::size_t seat) {
      parts[seat] = networks_[seat].gradient(topology, batch, units, units_of(crew.share(seat)));
    });

    return [crew, parts](std::span<const float> weights, std::span<float> gradient) {
      crew.add_up([&](std::size_t seat) {
        Gradient& part = *parts[seat];
        part.add_up(weights, false);
        return team::Offer{seat, part.stack.sums(), part.device.mark()};
      });
      double value = 0;
      if (!crew.seats().empty()) {
        Stack& first = parts[crew.seats().front()]->stack;
        first.close();
        value = first.take_gradient(gradient);
      }
      crew.inform(std::as_writable_bytes(gradient));
      crew.inform(std::as_writable_bytes(std::span(&value, 1)));
      return value;
    };
  }

  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override {
    const Units units(topology, batch);
    const auto blank = [&] { return Matrix(batch.spans.size(), topology.output().units); };
    const auto fill = [&](std::size_t seat, team::Share share, Matrix& into) {
      networks_[seat].fill_logits(topology, weights, batch, units, units_of(share), into);
    };
    Matrix all = blank();
    const std::size_t count = units.units.size();
    if (count == 0) return all;

    const auto trial = [&](std::size_t seat) {
      Matrix unused = blank();
      return team::pace_of([&](std::size_t some) { return [&, some] {
                                                     fill(seat, {0, some}, unused);
                                                   }; },
                           count);
    };
    const team::Crew crew(roster_, predicting_.paces(count, trial), {{count}, all.values().size_bytes()});
    crew.each([&](std::size_t seat) { fill(seat, crew.share(seat), all); });
    roster_.world().merge(std::as_writable_bytes(all.values()));
    return all;
  }

 private:
  team::Crew choose_trainers(const Topology& topology, const Batch& batch, const Units& units) {
    team::Job job{{units.units.size()}};
    for (const PaddedLayer& layer : padded_layers(topology, Pass::both))
      job.bytes += layer.gradient_floats() * sizeof(std::int64_t);
    // Nearly all that a unit needs is rows, which are written once and read a few times.
    for (const Range unit : units.units)
      job.weights.push_back(static_cast<double>(Needs(topology, batch, units, unit, Pass::both).bytes()));
    const auto trial = [&](std::size_t seat) {
      const std::vector<float> weights(topology.parameters, 0.01F);
      const auto sample = [&](std::size_t some) {
        return [&weights, part = networks_[seat].gradient(topology, batch, units, units_of({0, some}))] {
          part->add_up(weights, false);
          part->device.finish();
        };
      };
      return team::pace_of(sample, units.units.size());
    };
    return {roster_, training_.paces(units.units.size(), trial), job};
  }

  team::Roster& roster_;
  team::Gauge training_;
  team::Gauge predicting_;
  std::deque<DeviceNetworks> networks_;  // For each seat.
};

}  // namespace

std::unique_ptr<Networks> split_networks(team::Roster& roster, Gemm gemm) {
  return std::make_unique<SplitNetworks>(roster, gemm);
}

}  // namespace equirun::speech
