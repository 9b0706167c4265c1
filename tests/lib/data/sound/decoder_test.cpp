#include "lib/data/sound/decoder.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "tests/lib/data/sound/sounds.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

struct Decoded {
  Sound sound;
  std::string warnings;
};

Decoded decode_all(const std::string& path) {
  io::Warnings warnings;
  audio::Decoder decoder(audio::Input(path), warnings);
  Decoded result;
  while (decoder.read(result.sound)) {
  }
  warnings.report([&](const std::string& message) { result.warnings += message; });
  return result;
}

std::uint64_t measured(const std::string& path) {
  io::Warnings warnings;
  return audio::Decoder(audio::Input(path), warnings).measure();
}

void check_decodes(const std::string& path, const Sound& expected) {
  const Decoded found = decode_all(path);
  CHECK(found.sound == expected);
  CHECK(found.warnings == "");
}

Sound with_gains(const Sound& sound, const std::vector<float>& gains) {
  Sound interleaved;
  for (const float sample : sound) {
    for (const float gain : gains) interleaved.push_back(gain * sample);
  }
  return interleaved;
}

std::string with_lengths(std::string wave, std::uint32_t riff, std::uint32_t data) {
  std::memcpy(&wave[4], &riff, 4);
  std::memcpy(&wave[wave.find("data") + 4], &data, 4);
  return wave;
}

}  // namespace

TEST_CASE("every lossless format gives the same samples, from a file of any name or from a pipe") {
  const TempDir folder;
  const Sound sound = noise(40000);
  for (const int format : {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, wav_16, SF_FORMAT_WAV | SF_FORMAT_PCM_24,
                           SF_FORMAT_WAV | SF_FORMAT_PCM_32, wav_float, SF_FORMAT_WAV | SF_FORMAT_DOUBLE,
                           SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_RF64 | SF_FORMAT_PCM_16, flac_16,
                           SF_FORMAT_FLAC | SF_FORMAT_PCM_24, SF_FORMAT_AIFF | SF_FORMAT_PCM_16}) {
    CAPTURE(format);
    const std::string path = write_sound(folder, "sound.mp3", sound, 8000, format);
    check_decodes(path, sound);
    CHECK(measured(path) == sound.size());
    check_decodes(Pipe(folder, read_file(path)).path, sound);
  }
}

TEST_CASE("lossy formats give nearly the same") {
  const TempDir folder;
  const Sound sound = sine(440, 16000, 24000);
  for (const int format : {SF_FORMAT_OGG | SF_FORMAT_VORBIS, SF_FORMAT_OGG | SF_FORMAT_OPUS,
                           SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, SF_FORMAT_WAV | SF_FORMAT_ULAW,
                           SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM}) {
    CAPTURE(format);
    const std::string path = write_sound(folder, "sound", sound, 16000, format);
    const Decoded found = decode_all(path);
    CHECK(found.warnings == "");
    CHECK(measured(path) == found.sound.size());
    REQUIRE(found.sound.size() >= sound.size());
    float worst = 0;
    for (std::size_t at = 2000; at < 22000; ++at)
      worst = std::max(worst, std::abs(found.sound[at] - sound[at]));
    CHECK(worst < 0.05);
    check_decodes(Pipe(folder, read_file(path)).path, found.sound);
  }
}

TEST_CASE("channels that are copies, opposed or silent give the one sound") {
  const TempDir folder;
  Sound sound(5000);  // The signs cannot be told from the start.
  for (const float sample : noise(9000)) sound.push_back(sample);
  for (const std::vector<float>& gains : std::vector<std::vector<float>>{
           {1, 1}, {1, -1}, {1, 0}, {0, 1}, {1, 1, 1}, {0, 1, -1}, {1, -1, 0, -1, 1, 1}}) {
    check_decodes(
        write_sound(folder, "sound", with_gains(sound, gains), 8000, wav_16, static_cast<int>(gains.size())),
        sound);
  }
}

TEST_CASE("an offset does not hide opposite phase, and unrelated channels are averaged") {
  const TempDir folder;
  const Sound left = noise(20000);
  const Sound right = noise(20000, 2);
  Sound opposed;
  Sound unrelated;
  Sound quiet;
  Sound mean;
  for (std::size_t at = 0; at < left.size(); ++at) {
    opposed.insert(opposed.end(), {0.5F + left[at] / 16, 0.5F - left[at] / 16});
    quiet.push_back(left[at] / 16);
    unrelated.insert(unrelated.end(), {left[at], right[at]});
    mean.push_back((left[at] + right[at]) / 2);
  }
  check_decodes(write_sound(folder, "sound", opposed, 8000, wav_16, 2), quiet);
  check_decodes(write_sound(folder, "sound", unrelated, 8000, wav_16, 2), mean);
}

TEST_CASE("a header with no length is read to the end") {
  const TempDir folder;
  const Sound sound = noise(50001);
  for (const int format : {wav_16, SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, wav_float}) {
    const std::string wave =
        read_file(write_sound(folder, "sound", with_gains(sound, {1, 1}), 8000, format, 2));
    for (const auto& [riff, data] :
         std::vector<std::pair<std::uint32_t, std::uint32_t>>{{0, 0},
                                                              {36, 0},
                                                              {~0U, ~0U},
                                                              {0x7FFFFFFF, 0x7FFFFFFF},
                                                              {0x7FFFF024, 0x7FFFF000},
                                                              {0x80000024, 1U << 31}}) {
      const std::string saved = folder.write("saved", with_lengths(wave, riff, data));
      check_decodes(saved, sound);
      CHECK(measured(saved) == sound.size());
      check_decodes(Pipe(folder, read_file(saved)).path, sound);
    }
  }

  std::string flac = read_file(write_sound(folder, "sound", sound, 8000, flac_16));
  flac.replace(22, 4, 4, '\0');  // Its count of samples.
  CHECK(measured(folder.write("saved", flac)) == sound.size());
  check_decodes(Pipe(folder, flac).path, sound);
}

TEST_CASE("a file of the wrong length is never read in silence") {
  const TempDir folder;
  const Sound sound = noise(60000);
  const auto cut = [&](int format) {
    const std::string bytes = read_file(write_sound(folder, "sound", sound, 16000, format));
    return folder.write("cut", bytes.substr(0, bytes.size() * 3 / 4));
  };
  for (const int format : {wav_16, SF_FORMAT_AIFF | SF_FORMAT_PCM_16, SF_FORMAT_OGG | SF_FORMAT_VORBIS,
                           SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III}) {
    CAPTURE(format);
    const Decoded found = decode_all(cut(format));
    CHECK_CONTAINS(found.warnings, "cut short");
    CHECK(measured(cut(format)) == found.sound.size());
  }
  CHECK_CONTAINS(decode_all(Pipe(folder, read_file(cut(wav_16))).path).warnings, "cut short");
  CHECK_FAILS(InputError, "cut: is damaged or cut short", decode_all(cut(flac_16)));
  CHECK_FAILS(InputError, "cut: is damaged or cut short", measured(cut(flac_16)));

  const std::string wave = read_file(write_sound(folder, "sound", sound, 16000));
  CHECK_CONTAINS(decode_all(folder.write("twice", wave + wave)).warnings, "goes on beyond");
  CHECK_CONTAINS(decode_all(Pipe(folder, wave + wave).path).warnings, "goes on beyond");
}

TEST_CASE("what is not sound is named") {
  const TempDir folder;
  const auto check = [&](const std::string& path, const char* message) {
    CHECK_FAILS(InputError, message, decode_all(path));
    CHECK_FAILS(InputError, message, measured(path));
  };
  const std::string wave = read_file(write_sound(folder, "a", noise(100), 8000));
  check(folder.path("none"), "none: cannot open");
  check(folder.path(), "is a folder");
  check(folder.write("a", ""), "a: is empty");
  check(folder.write("a", "<html>Not found</html>"), "a: is not a recording");
  check(folder.write("a", std::string("\xff\xfe"
                                      "a\0b\0c\0d\0e\0",
                                      12)),
        "a: is not a recording");
  check(folder.write("a", "PK\3\4" + wave), "a: is a zip archive; unpack it first");
  check(folder.write("a", std::string(257, '\0') + "ustar" + '\0' + wave),
        "a: is a tar archive; unpack it first");
  check(folder.write("a", wave.substr(0, 30)), "a: is damaged");
  check(write_sound(folder, "a", {}, 8000), "a: holds no sound");
  check(write_sound(folder, "a", noise(100), 10), "a: has a sample rate of 10 Hz");

  Sound sound = noise(9000);
  for (const float bad : {std::nanf(""), -std::numeric_limits<float>::infinity(), 1e30F}) {
    sound[6000] = bad;
    check(write_sound(folder, "a", sound, 8000, wav_float), "a: is damaged: the sample at 0.750 s is");
  }
  sound[6000] = 30000;
  CHECK_CONTAINS(decode_all(write_sound(folder, "a", sound, 8000, wav_float)).warnings, "beyond full scale");
}
