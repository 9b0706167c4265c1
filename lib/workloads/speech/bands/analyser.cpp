#include "lib/workloads/speech/bands/analyser.hpp"

#include <algorithm>

#include "lib/workloads/speech/bands/resampling.hpp"

namespace equirun::audio {
namespace {

/// For a root from 1 to 2, by bisection.
double nth_root(double value, std::uint32_t degree) {
  double root = 1;
  for (double step = 0.5; root + step > root; step /= 2) {
    double power = 1;
    for (std::uint32_t factor = 0; factor < degree; ++factor) power *= root + step;
    if (power <= value) root += step;
  }
  return root;
}

/// Equal steps in mels are equal factors in 700 Hz plus the frequency.
std::vector<double> corners_hz(std::uint32_t rate) {
  constexpr double knee_hz = 700;
  const double factor =
      nth_root((knee_hz + highest_share_of_rate * rate) / (knee_hz + lowest_hz), FeatureSettings::bands + 1);
  std::vector<double> corners{lowest_hz};
  while (corners.size() < FeatureSettings::bands + 2)
    corners.push_back((knee_hz + corners.back()) * factor - knee_hz);
  return corners;
}

/// The constants that kernels_cl/speech/bands/bands.cl reads.
struct BandTables {
  explicit BandTables(const Framing& framing);

  std::vector<float> taper;   ///< The Hamming window.
  std::vector<float> turns;   ///< For each bin k, the real and imaginary parts of exp(-2 pi i k / fft_size).
  std::vector<float> slopes;  ///< For each bin, its scaled weights in the rising band and the falling one.
  std::vector<std::uint32_t> reversed;  ///< Each bin's number with its bits in reverse.
  std::vector<std::uint32_t> edges;     ///< The first bin at or above each corner of the triangles.
};

BandTables::BandTables(const Framing& framing) {
  double taper_energy = 0;
  for (std::uint32_t index = 0; index < framing.window; ++index) {
    const double value = 0.54 - 0.46 * cos_pi(2.0 * index / (framing.window - 1));
    taper.push_back(static_cast<float>(value));
    taper_energy += value * value;
  }

  const std::uint32_t bins = framing.fft_size / 2;
  for (std::uint32_t bin = 0; bin < bins; ++bin) {
    turns.push_back(static_cast<float>(cos_pi(1.0 * bin / bins)));
    turns.push_back(static_cast<float>(-sin_pi(1.0 * bin / bins)));
    reversed.push_back(bin == 0 ? 0 : reversed[bin / 2] / 2 + bin % 2 * (bins / 2));
  }

  const double emphasis =
      1 + pre_emphasis * pre_emphasis - 2 * pre_emphasis * cos_pi(2 * unit_gain_hz / framing.rate);
  // The kernel's spectrum is twice the true one.
  const double scale = 1 / (4 * bins * taper_energy * emphasis);
  const double bin_hz = 1.0 * framing.rate / framing.fft_size;
  const std::vector<double> corners = corners_hz(framing.rate);
  for (const double corner : corners) edges.push_back(static_cast<std::uint32_t>(std::ceil(corner / bin_hz)));
  slopes.resize(2 * bins);
  for (std::size_t corner = 0; corner + 1 < corners.size(); ++corner) {
    for (std::uint32_t bin = edges[corner]; bin < edges[corner + 1]; ++bin) {
      const double rise = (bin * bin_hz - corners[corner]) / (corners[corner + 1] - corners[corner]);
      slopes[2 * bin] = static_cast<float>(scale * rise);
      slopes[2 * bin + 1] = static_cast<float>(scale * (1 - rise));
    }
  }
}

/// The cpu shape takes so many frames at once, and reads fewer samples than that beyond a window.
constexpr std::size_t vector_lanes = 16;
constexpr std::size_t blocks_per_cpu_item = 6;

/// Where the resampler's outputs start.
std::size_t resampled_start(const Load& load) {
  return round_up(load.samples.size() + vector_lanes, vector_lanes);
}

/// Runs of blocks_per_cpu_item with one phase, which share the loads of its weights. Repeats fill the last runs.
std::vector<ResampledBlock> in_teams(const std::vector<ResampledBlock>& blocks) {
  std::vector<ResampledBlock> teams;
  teams.reserve(blocks.size());
  std::vector<std::size_t> next_place;  // By phase.
  for (const ResampledBlock& block : blocks) {
    if (block.phase >= next_place.size()) next_place.resize(block.phase + 1);
    std::size_t& place = next_place[block.phase];
    if (place % blocks_per_cpu_item == 0) {
      place = teams.size();
      teams.insert(teams.end(), blocks_per_cpu_item, block);
    }
    teams[place++] = block;
  }
  return teams;
}

template <class T>
View<T> put(Device& device, primitives::Scratch& memory, const std::vector<T>& values) {
  const View<T> view = memory.get<T>(device, values.size());
  device.write(view, std::span(values));
  return view;
}

/// A CPU's driver compiles at the first launch, so a small launch goes first and is timed as compiling.
void launch_warm(Device& device, bool first, const std::function<void(std::size_t groups)>& launch,
                 std::size_t groups) {
  if (first && device.info().type == DeviceType::cpu) device.warm_up([&] { launch(1); });
  launch(groups);
}

}  // namespace

Source resample_source(const KernelTarget& target, std::size_t group_size) {
  return embedded_source("speech/bands/resample.cl", target,
                         {{"GROUP_SIZE", group_size}, {"BLOCKS_PER_ITEM", blocks_per_cpu_item}});
}

Source bands_source(const KernelTarget& target, std::size_t group_size, const Framing& framing) {
  return embedded_source("speech/bands/bands.cl", target,
                         {{"GROUP_SIZE", group_size},
                          {"WINDOW", framing.window},
                          {"BINS", framing.fft_size / 2},
                          {"BANDS", FeatureSettings::bands}});
}

Analyser::Analyser(Device& device, const Framing& framing)
    : device_(device),
      framing_(framing),
      group_size_(device.shape() == Shape::cpu ? 1
                                               : std::min<std::size_t>(64, device.info().max_group_size)) {
  const BandTables tables(framing);
  taper_ = device.upload<float>(tables.taper);
  turns_ = device.upload<float>(tables.turns);
  slopes_ = device.upload<float>(tables.slopes);
  reversed_ = device.upload<u32>(tables.reversed);
  edges_ = device.upload<u32>(tables.edges);
}

View<const float> Analyser::weights_for(u32 rate) {
  constexpr std::size_t rates_kept = 16;
  if (!weights_by_rate_.contains(rate)) {
    if (weights_by_rate_.size() == rates_kept) weights_by_rate_.clear();
    weights_by_rate_[rate] = Resampling(rate, framing_.rate).weights();
  }
  const std::vector<float>& weights = weights_by_rate_[rate];
  if (std::exchange(rate_on_device_, rate) != rate) return put(device_, weights_, weights);
  return weights_.get<float>(device_, weights.size());
}

View<const float> Analyser::resample(const Load& load) {
  const std::size_t start = resampled_start(load);
  const View<float> sound = sound_.get<float>(device_, start + load.resampled + vector_lanes);
  device_.write(sound.slice(0, load.samples.size()), std::span(load.samples));
  for (const auto& of_rate : load.blocks) {
    const View<const float> weights = weights_for(of_rate.first);
    const View<const ResampledBlock> blocks =
        put(device_, blocks_, device_.shape() == Shape::cpu ? in_teams(of_rate.second) : of_rate.second);
    const u32 taps = Resampling(of_rate.first, framing_.rate).taps();
    const bool first = !resample_;
    if (first) {
      resample_ = device_.build(resample_source(kernel_target(device_), group_size_))
                      .kernel<Resample>("audio_resample");
    }
    const auto launch = [&](std::size_t groups) {
      resample_->launch({{groups}, {group_size_}}, narrow<u32>(blocks.size()), blocks, taps, weights,
                        narrow<u32>(start), sound);
    };
    launch_warm(device_, first, launch,
                device_.shape() == Shape::cpu ? divide_up(blocks.size(), blocks_per_cpu_item)
                                              : divide_up(blocks.size() * Resampling::block, group_size_));
  }
  return sound;
}

std::size_t Analyser::first_sample(const Load& load, const LoadedPiece& piece) {
  return piece.first_sample + (piece.resampled ? resampled_start(load) : 0);
}

View<const float> Analyser::analyse(const Load& load) {
  const View<const float> sound = resample(load);
  std::vector<u32> first_samples;
  for (const LoadedPiece& piece : load.pieces) {
    const std::size_t first = first_sample(load, piece);
    for (std::size_t frame = 0; frame < piece.frames; ++frame)
      first_samples.push_back(narrow<u32>(first + frame * framing_.hop));
  }
  const std::size_t frames_per_group = device_.shape() == Shape::cpu ? vector_lanes : 1;
  first_samples.resize(round_up(load.frames, frames_per_group), u32{first_samples.back()});
  const View<const u32> starts = put(device_, starts_, first_samples);
  const View<float> energies = energies_.get<float>(device_, starts.size() * FeatureSettings::bands);

  const bool first = !bands_;
  if (first)
    bands_ = device_.build(bands_source(kernel_target(device_), group_size_, framing_))
                 .kernel<Bands>("audio_bands");
  const auto launch = [&](std::size_t groups) {
    bands_->launch({{groups}, {group_size_}}, sound, starts, taper_, turns_, slopes_, reversed_, edges_,
                   energies);
  };
  launch_warm(device_, first, launch, starts.size() / frames_per_group);
  return energies.slice(0, load.frames * FeatureSettings::bands);
}

}  // namespace equirun::audio
