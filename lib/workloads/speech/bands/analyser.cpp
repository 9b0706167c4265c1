#include "lib/workloads/speech/bands/analyser.hpp"

#include <algorithm>
#include <optional>

namespace equirun::audio {

namespace {

/// For a root from 1 to 2, by bisection.
double nth_root(double value, u32 degree) {
  double root = 1;
  for (double step = 0.5; root + step > root; step /= 2) {
    double power = 1;
    for (u32 factor = 0; factor < degree; ++factor) power *= root + step;
    if (power <= value) root += step;
  }
  return root;
}

/// The corners of the mel triangles. Equal steps in mels multiply 700 Hz plus the frequency by a constant.
std::vector<double> corners_hz(u32 rate) {
  constexpr double knee_hz = 700;
  const double factor =
      nth_root((knee_hz + highest_share_of_rate * rate) / (knee_hz + lowest_hz), FeatureSettings::bands + 1);
  std::vector<double> corners{lowest_hz};
  while (corners.size() < FeatureSettings::bands + 2)
    corners.push_back((knee_hz + corners.back()) * factor - knee_hz);
  return corners;
}

/// The cpu shape takes this many frames at once, and may read up to this many samples past a window.
constexpr std::size_t vector_lanes = 16;
constexpr std::size_t blocks_per_cpu_item = 6;

/// Where the resampler's outputs start.
std::size_t resampled_start(const AudioChunk& chunk) {
  return round_up(chunk.samples.size() + vector_lanes, vector_lanes);
}

/// Orders the blocks in runs of blocks_per_cpu_item with one phase, so that an item loads the weights once for its
/// run. Incomplete runs are padded with repeats.
std::vector<ResampledBlock> grouped_by_phase(const std::vector<ResampledBlock>& blocks) {
  std::vector<ResampledBlock> runs;
  runs.reserve(blocks.size());
  std::vector<std::size_t> next_place;  // By phase.
  for (const ResampledBlock& block : blocks) {
    if (block.phase >= next_place.size()) next_place.resize(block.phase + 1);
    std::size_t& place = next_place[block.phase];
    if (place % blocks_per_cpu_item == 0) {
      place = runs.size();
      runs.insert(runs.end(), blocks_per_cpu_item, block);
    }
    runs[place++] = block;
  }
  return runs;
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

std::size_t default_chunk_bytes(Device& device) {
  // On a CPU, a chunk should stay in the cache from decoding to the bands.
  const u64 best = device.info().type == DeviceType::cpu ? 2 << 20 : 16 << 20;
  std::size_t bytes = 0;
  // Sound is decoded only once, so a chunk cannot be retried smaller, and this tries the memory first. The buffers
  // grow separately, and may together take twice a chunk.
  device.within_free_memory([&] {
    bytes = std::min({best, device.memory_budget() / 8, device.info().max_buffer_bytes / 2});
    static_cast<void>(device.allocate<std::byte>(2 * bytes));
  });
  return bytes;
}

class DeviceBandReader final : public BandReader {
 public:
  DeviceBandReader(Device& device, std::size_t chunk_bytes, HostContext context)
      : device_(device),
        chunk_bytes_(chunk_bytes == 0 ? default_chunk_bytes(device) : chunk_bytes),
        context_(std::move(context)) {}

  void read(std::span<const Recording> recordings, const FeatureSettings& settings,
            const std::function<void(const BandPiece&)>& take, const Warn& warn) override {
    const Framing framing(settings);
    ChunkReader reader(recordings, context_, warnings_, framing, chunk_bytes_ / sizeof(float));
    std::optional<Analyser> analyser;
    AudioChunk chunk;
    std::vector<ChunkPiece> pieces;
    std::vector<float> energies;
    for (bool more = reader.next(chunk); more;) {
      View<const float> result;
      device_.within_free_memory(
          [&] { result = (analyser ? *analyser : analyser.emplace(device_, framing)).analyse(chunk); },
          [&] { analyser.reset(); });
      pieces.swap(chunk.pieces);
      more = reader.next(chunk);  // While the device works.
      energies.resize(result.size());
      device_.read(result, std::span(energies));

      std::span<const float> rest = energies;
      for (const ChunkPiece& piece : pieces) {
        take({piece.recording, rest.first(piece.frames * FeatureSettings::bands), piece.last, piece.seconds});
        rest = rest.subspan(piece.frames * FeatureSettings::bands);
      }
    }
    warnings_.report_new(warn);
  }

 private:
  Device& device_;
  std::size_t chunk_bytes_;
  HostContext context_;
  io::Warnings warnings_;
};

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
  std::vector<float> taper, twiddles, slopes;
  std::vector<u32> reversed, edges;
  double taper_energy = 0;
  for (u32 index = 0; index < framing.window; ++index) {
    const double value = 0.54 - 0.46 * cos_pi(2.0 * index / (framing.window - 1));
    taper.push_back(static_cast<float>(value));
    taper_energy += value * value;
  }

  const u32 bins = framing.fft_size / 2;
  for (u32 bin = 0; bin < bins; ++bin) {
    twiddles.push_back(static_cast<float>(cos_pi(1.0 * bin / bins)));
    twiddles.push_back(static_cast<float>(-sin_pi(1.0 * bin / bins)));
    reversed.push_back(bin == 0 ? 0 : reversed[bin / 2] / 2 + bin % 2 * (bins / 2));
  }

  const double emphasis =
      1 + pre_emphasis * pre_emphasis - 2 * pre_emphasis * cos_pi(2 * unit_gain_hz / framing.rate);
  // The kernel's spectrum is twice the true one.
  const double scale = 1 / (4 * bins * taper_energy * emphasis);
  const double bin_hz = 1.0 * framing.rate / framing.fft_size;
  const std::vector<double> corners = corners_hz(framing.rate);
  for (const double corner : corners) edges.push_back(static_cast<u32>(std::ceil(corner / bin_hz)));
  slopes.resize(2 * bins);
  for (std::size_t corner = 0; corner + 1 < corners.size(); ++corner) {
    for (u32 bin = edges[corner]; bin < edges[corner + 1]; ++bin) {
      const double rise = (bin * bin_hz - corners[corner]) / (corners[corner + 1] - corners[corner]);
      slopes[2 * bin] = static_cast<float>(scale * rise);
      slopes[2 * bin + 1] = static_cast<float>(scale * (1 - rise));
    }
  }

  taper_ = device.upload<float>(taper);
  twiddles_ = device.upload<float>(twiddles);
  slopes_ = device.upload<float>(slopes);
  reversed_ = device.upload<u32>(reversed);
  edges_ = device.upload<u32>(edges);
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

View<const float> Analyser::resample(const AudioChunk& chunk) {
  const std::size_t start = resampled_start(chunk);
  const View<float> sound = sound_.get<float>(device_, start + chunk.resampled + vector_lanes);
  device_.write(sound.slice(0, chunk.samples.size()), std::span(chunk.samples));
  for (const auto& of_rate : chunk.blocks) {
    const View<const float> weights = weights_for(of_rate.first);
    const View<const ResampledBlock> blocks = put(
        device_, blocks_, device_.shape() == Shape::cpu ? grouped_by_phase(of_rate.second) : of_rate.second);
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

std::size_t Analyser::first_sample(const AudioChunk& chunk, const ChunkPiece& piece) {
  return piece.first_sample + (piece.resampled ? resampled_start(chunk) : 0);
}

View<const float> Analyser::analyse(const AudioChunk& chunk) {
  const View<const float> sound = resample(chunk);
  std::vector<u32> first_samples;
  for (const ChunkPiece& piece : chunk.pieces) {
    const std::size_t first = first_sample(chunk, piece);
    for (std::size_t frame = 0; frame < piece.frames; ++frame)
      first_samples.push_back(narrow<u32>(first + frame * framing_.hop));
  }
  const std::size_t frames_per_group = device_.shape() == Shape::cpu ? vector_lanes : 1;
  first_samples.resize(round_up(chunk.frames, frames_per_group), u32{first_samples.back()});
  const View<const u32> starts = put(device_, starts_, first_samples);
  const View<float> energies = energies_.get<float>(device_, starts.size() * FeatureSettings::bands);

  const bool first = !bands_;
  if (first)
    bands_ = device_.build(bands_source(kernel_target(device_), group_size_, framing_))
                 .kernel<Bands>("audio_bands");
  const auto launch = [&](std::size_t groups) {
    bands_->launch({{groups}, {group_size_}}, sound, starts, taper_, twiddles_, slopes_, reversed_, edges_,
                   energies);
  };
  launch_warm(device_, first, launch, starts.size() / frames_per_group);
  return energies.slice(0, chunk.frames * FeatureSettings::bands);
}

std::unique_ptr<BandReader> device_band_reader(Device& device, std::size_t chunk_bytes,
                                               const HostContext& context) {
  return std::make_unique<DeviceBandReader>(device, chunk_bytes, context);
}

}  // namespace equirun::audio
