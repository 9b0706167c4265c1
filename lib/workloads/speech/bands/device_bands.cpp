#include <algorithm>
#include <optional>

#include "lib/workloads/speech/bands/analyser.hpp"
#include "lib/workloads/speech/bands/bands.hpp"

namespace equirun::audio {
namespace {

std::size_t default_load_bytes(Device& device) {
  // A CPU's load should stay in its cache from decoding to the bands.
  const std::uint64_t best = device.info().type == DeviceType::cpu ? 2 << 20 : 16 << 20;
  // Each buffer grows to its own largest use, and all then stay within a quarter of the budget.
  std::size_t bytes = 0;
  // Sound is decoded only once, so the loads have to be sized before the first.
  device.within_free_memory([&] {
    bytes = std::min({best, device.memory_budget() / 8, device.info().max_buffer_bytes / 2});
    static_cast<void>(device.allocate<std::byte>(2 * bytes));
  });
  return bytes;
}

class DeviceBandReader final : public BandReader {
 public:
  DeviceBandReader(Device& device, std::size_t load_bytes, unsigned threads)
      : device_(device),
        load_bytes_(load_bytes == 0 ? default_load_bytes(device) : load_bytes),
        threads_(threads) {}

  void read(std::span<const Recording> recordings, const FeatureSettings& settings,
            const std::function<void(const BandPiece&)>& take, const Warn& warn) override {
    const Framing framing(settings);
    Feeds feeds(recordings, threads_, warnings_);
    Loader loader(feeds, framing, load_bytes_ / sizeof(float));
    std::optional<Analyser> analyser;
    Load load;
    std::vector<LoadedPiece> pieces;
    std::vector<float> energies;
    for (bool more = loader.next(load); more;) {
      View<const float> result;
      device_.within_free_memory(
          [&] { result = (analyser ? *analyser : analyser.emplace(device_, framing)).analyse(load); },
          [&] { analyser.reset(); });
      pieces.swap(load.pieces);
      more = loader.next(load);  // While the device works.
      energies.resize(result.size());
      device_.read(result, std::span(energies));

      std::span<const float> rest = energies;
      for (const LoadedPiece& piece : pieces) {
        take({piece.recording, rest.first(piece.frames * FeatureSettings::bands), piece.last, piece.seconds});
        rest = rest.subspan(piece.frames * FeatureSettings::bands);
      }
    }
    if (warn) warnings_.report_new(warn);
  }

 private:
  Device& device_;
  std::size_t load_bytes_;
  unsigned threads_;
  io::Warnings warnings_;
};

}  // namespace

std::unique_ptr<BandReader> device_band_reader(Device& device, std::size_t load_bytes, unsigned threads) {
  return std::make_unique<DeviceBandReader>(device, load_bytes, threads);
}

}  // namespace equirun::audio
