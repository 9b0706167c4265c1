// Runs the audio front end alone, for audio_check.py: writes its floats to standard output, or times it.
//   audio_dump samples|bands|cepstra|time DEVICE RATE AUDIO
#include <cstdio>
#include <equirun/audio.hpp>

#include "lib/base/stopwatch.hpp"
#include "lib/workloads/speech/bands/analyser.hpp"
#include "lib/workloads/speech/bands/bands.hpp"
#include "lib/workloads/speech/features.hpp"

using namespace equirun;

namespace {

void warn(const std::string& message) {
  fmt::print(stderr, "{}\n", message);
}

void write_floats(std::span<const float> values) {
  std::fwrite(values.data(), sizeof(float), values.size(), stdout);
}

/// What the frames are cut from, without the zeros before the start.
void dump_samples(Device& device, const FeatureSettings& settings, const std::vector<Recording>& recordings) {
  const audio::Framing framing(settings);
  io::Warnings warnings;
  audio::ChunkReader reader(recordings, {}, warnings, framing, 1 << 20);
  audio::Analyser analyser(device, framing);
  for (audio::AudioChunk chunk; reader.next(chunk);) {
    const std::vector<float> sound = device.download(analyser.resample(chunk));
    for (const audio::ChunkPiece& piece : chunk.pieces) {
      write_floats(std::span(sound).subspan(audio::Analyser::first_sample(chunk, piece) - framing.start(0),
                                            piece.frames * framing.hop));
    }
  }
}

void dump_cepstra(Device& device, const FeatureSettings& settings, const std::vector<Recording>& recordings) {
  const auto featurizer = speech::device_featurizer(device);
  std::vector<float> energies;
  const auto take = [&](const audio::BandPiece& piece) {
    energies.insert(energies.end(), piece.energies.begin(), piece.energies.end());
    if (!piece.last) return;
    const auto frames = narrow<std::uint32_t>(energies.size() / FeatureSettings::bands);
    speech::Batch batch{Matrix(frames, FeatureSettings::bands), {0, frames}};
    std::copy(energies.begin(), energies.end(), batch.frames.row(0).data());
    write_floats(featurizer->plain(std::move(batch)).frames.values());
    energies.clear();
  };
  audio::device_band_reader(device)->read(recordings, settings, take, nullptr);
}

void time_bands(Device& device, const FeatureSettings& settings, const std::vector<Recording>& recordings) {
  const auto reader = audio::device_band_reader(device);
  double best = 1e9;
  double seconds = 0;
  for (int run = 0; run < 7; ++run) {
    seconds = 0;
    const Stopwatch watch;
    reader->read(
        recordings, settings, [&](const audio::BandPiece& piece) { seconds += piece.seconds; }, warn);
    best = std::min(best, watch.seconds());
  }
  fmt::print("{:.0f} s of sound in {:.4f} s, {:.0f} times real time, after building for {:.2f} s\n", seconds,
             best, seconds / best, device.usage().build_seconds);
}

void run(const std::vector<std::string>& arguments) {
  require(arguments.size() == 4, "usage: audio_dump samples|bands|cepstra|time DEVICE RATE AUDIO");
  const FeatureSettings settings{narrow<std::uint32_t>(std::stoul(arguments[2]))};
  const Stopwatch watch;
  const AudioSet set = read_audio_set(arguments[3], {.warn = warn});
  if (arguments[0] == "time") fmt::print("opened {} in {:.4f} s; ", set.recordings.size(), watch.seconds());
  const std::vector<Recording>& recordings = set.recordings;

  Device device(arguments[1]);
  if (arguments[0] == "samples") return dump_samples(device, settings, recordings);
  if (arguments[0] == "cepstra") return dump_cepstra(device, settings, recordings);
  if (arguments[0] == "time") return time_bands(device, settings, recordings);
  audio::device_band_reader(device)->read(
      recordings, settings, [](const audio::BandPiece& piece) { write_floats(piece.energies); }, nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    warn(error.what());
    return 2;
  }
}
