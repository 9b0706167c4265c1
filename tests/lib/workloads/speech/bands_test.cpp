#include "lib/workloads/speech/bands/bands.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/workloads/speech/bands/analyser.hpp"
#include "tests/lib/data/sound/sounds.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

using Energies = std::vector<float>;
constexpr std::size_t band_count = FeatureSettings::bands;

/// One for each file.
std::vector<Energies> energies_of(audio::BandReader& reader, const std::vector<std::string>& paths,
                                  unsigned rate) {
  std::vector<Energies> all(1);
  const auto take = [&](const audio::BandPiece& piece) {
    REQUIRE(piece.recording == all.size() - 1);
    REQUIRE(!piece.energies.empty());
    all.back().insert(all.back().end(), piece.energies.begin(), piece.energies.end());
    if (!piece.last) return;
    CHECK(all.back().size() == band_count * static_cast<std::size_t>(std::ceil(piece.seconds * 100 - 1e-9)));
    all.emplace_back();
  };
  std::vector<Recording> recordings;
  recordings.reserve(paths.size());
  for (const std::string& path : paths) recordings.push_back({path});
  reader.read(recordings, {rate}, take, [](const std::string& message) { FAIL_CHECK(message); });
  all.pop_back();
  REQUIRE(all.size() == paths.size());
  return all;
}

/// Of the amplitudes, as a share of the loudest in the file: rounding errors do not shrink with a band's energy.
double worst_band_error(const Energies& found, const Energies& expected) {
  REQUIRE(found.size() == expected.size());
  double worst = 0;
  for (std::size_t at = 0; at < found.size(); ++at) {
    if (!std::isnormal(found[at]) || found[at] < 0) return HUGE_VAL;
    worst = std::max<double>(worst, std::abs(std::sqrt(found[at]) - std::sqrt(expected[at])));
  }
  return worst / std::sqrt(*std::max_element(expected.begin(), expected.end()));
}

Sound resampled_on(Device& device, const std::string& path, unsigned rate) {
  const audio::Framing framing({rate});
  io::Warnings warnings;
  const Recording recording{path};
  audio::AudioChunk chunk;
  audio::ChunkReader({&recording, 1}, {.threads = 1}, warnings, framing, 1 << 20).next(chunk);
  audio::Analyser analyser(device, framing);
  const std::size_t first = audio::Analyser::first_sample(chunk, chunk.pieces[0]) - framing.start(0);
  return device.download(analyser.resample(chunk).slice(first, chunk.frames * framing.hop));
}

}  // namespace

TEST_CASE("the reference agrees with a direct DFT") {
  using std::numbers::pi;
  const TempDir folder;
  const Sound sound = noise(800);
  const Energies found =
      energies_of(*audio::reference_band_reader(), {write_sound(folder, "a", sound, 8000)}, 8000)[0];

  const std::span frame = std::span(sound).subspan(5 * 80 + 40 - 100, 200);
  const double mean = std::accumulate(frame.begin(), frame.end(), 0.0) / 200;
  const auto corner = [](int index) { return 760 * std::pow(4500 / 760.0, index / 33.0) - 700; };
  std::vector<double> ratios;
  for (int band = 0; band < 32; ++band) {
    double energy = 0;
    for (int bin = 0; bin < 128; ++bin) {
      const double hz = bin * 31.25;
      const double weight = std::min((hz - corner(band)) / (corner(band + 1) - corner(band)),
                                     (corner(band + 2) - hz) / (corner(band + 2) - corner(band + 1)));
      std::complex<double> sum;
      for (int at = 0; at < 200 && weight > 0; ++at) {
        const double emphasised = frame[at] - mean - 0.97 * (frame[std::max(at - 1, 0)] - mean);
        sum += emphasised * (0.54 - 0.46 * std::cos(2 * pi * at / 199)) *
               std::polar(1.0, 2 * pi * bin * at / 256);
      }
      energy += weight * std::norm(sum);
    }
    ratios.push_back(found[5 * band_count + band] / energy);
    CHECK(ratios.back() / ratios.front() == doctest::Approx(1).epsilon(1e-6));
  }
}

TEST_CASE("at any rate, the energies of a sine of 1 kHz add up to its mean square") {
  const TempDir folder;
  const std::string path = write_sound(folder, "a", sine(1000, 44100, 4410), 44100);
  for (const unsigned rate : {8000, 8200, 16000, 48000}) {
    const Energies found = energies_of(*audio::reference_band_reader(), {path}, rate)[0];
    CHECK(std::accumulate(&found[5 * band_count], &found[6 * band_count], 0.0) / 0.125 ==
          doctest::Approx(1).epsilon(0.005));
  }
}

TEST_CASE("the resampler keeps the pass band and rejects aliases") {
  const TempDir folder;
  on_every_device([&](Device& device) {
    // The filter's ripple is 1e-4. Rounding the phases of an awkward ratio adds up to 2e-3 at the top.
    struct Pair {
      unsigned from, to;
      double tolerance;
    };
    for (const auto [from, to, tolerance] :
         {Pair{44100, 8000, 2e-4}, {48000, 16000, 2e-4}, {11025, 16000, 2e-4}, {44101, 8000, 2.2e-3}}) {
      for (const double share : {0.01, 0.27, 0.455, 0.545, 1.4}) {
        const double hz = share * std::min(from, to);
        if (2 * hz > from) continue;
        CAPTURE(hz);
        const Sound found =
            resampled_on(device, write_sound(folder, "a", sine(hz, from, from / 10, 1), from, wav_float), to);
        const Sound expected = sine(hz, to, to / 10, share < 0.5 ? 1 : 0);
        float worst = 0;
        for (std::size_t at = 64; at + 64 < expected.size(); ++at)
          worst = std::max(worst, std::abs(found[at] - expected[at]));
        CHECK(worst < (share < 0.5 ? tolerance : 2e-4));
      }
    }
  });
}

TEST_CASE("bands match the reference, with the same bits on every device and however they are cut") {
  const TempDir folder;
  std::vector<std::string> paths;
  const auto add = [&](const Sound& sound, unsigned rate, int format = wav_16) {
    paths.push_back(write_sound(folder, std::to_string(paths.size()), sound, rate, format));
  };
  add(noise(9000), 16001);
  for (const std::size_t samples : {1, 79, 80, 81, 1279, 1280, 1281, 4096, 9001}) {
    for (const unsigned rate : {8000, 44100, 11025, 48000}) add(noise(samples + 1, rate), rate);
  }
  add(noise(300), 1000);
  add(noise(30000), 768000);
  add({0.5F}, 8000);
  add(Sound(1000), 44100);
  for (const float scale : {0x1p-130F, 0x1p-28F, 16.0F}) {
    Sound sound = noise(1000);
    for (float& sample : sound) sample *= scale;
    add(sound, 22050, wav_float);
  }

  // The second has the largest FFT, and a window that is odd.
  for (const auto& stored :
       {std::pair(8000U, "3ee9638d4226b07da6007f62662ba6fd"), {47800U, "a8ba44cd26dbacbf6f3e1100c3dd59d3"}}) {
    const unsigned rate = stored.first;
    CAPTURE(rate);
    const std::vector<std::string> some(paths.begin(), rate == 8000 ? paths.end() : paths.begin() + 21);
    const std::vector<Energies> expected = energies_of(*audio::reference_band_reader(), some, rate);
    on_every_device([&](Device& device) {
      const std::vector<Energies> found = energies_of(*audio::device_band_reader(device), some, rate);
      Digest digest;
      for (std::size_t file = 0; file < some.size(); ++file) {
        CAPTURE(file);
        // Floats round at 6e-8, in sums of up to 7,600 terms. The first file's phases are rounded too.
        CHECK(worst_band_error(found[file], expected[file]) < (file == 0 ? 2e-3 : 5e-6));
        digest.add_values(found[file]);
      }
      CHECK(digest.text() == stored.second);
      for (const std::size_t chunk_bytes : {1, 30000})
        CHECK(energies_of(*audio::device_band_reader(device, chunk_bytes), some, rate) == found);
    });
  }
}

TEST_CASE("a long recording takes a quarter of the memory budget, and gives it back") {
  const TempDir folder;
  const std::vector<std::string> paths{write_sound(folder, "a", noise(600000), 48000),
                                       write_sound(folder, "b", noise(90000), 8000)};
  constexpr std::uint64_t budget = 1 << 20;
  on_every_device(
      [&](Device& device) {
        const auto reader = audio::device_band_reader(device);
        const std::vector<Energies> found = energies_of(*reader, paths, 8000);
        CHECK(device.usage().peak_memory_bytes <= budget / 4);
        CHECK(device.usage().memory_bytes == 0);
        CHECK(found == energies_of(*audio::device_band_reader(device, 300000), paths, 8000));
        CHECK(energies_of(*reader, {Pipe(folder, read_file(paths[0])).path}, 8000)[0] == found[0]);

        CHECK(energies_of(*reader, {}, 8000).empty());
        CHECK_FAILS(InputError, "none: cannot open",
                    energies_of(*reader, {paths[1], folder.path("none")}, 8000));
        CHECK_FAILS(InputError, "rate is 44100", energies_of(*reader, paths, 44100));
        CHECK(device.usage().memory_bytes == 0);
      },
      {.memory_limit = budget});
}
