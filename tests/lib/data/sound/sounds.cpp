#include "tests/lib/data/sound/sounds.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <numbers>

namespace equirun::test {

Sound noise(std::size_t samples, unsigned seed) {
  Sound sound;
  for (std::size_t index = 0; index < samples; ++index) {
    seed = seed * 1664525 + 1013904223;
    const int loudness = std::abs(static_cast<int>(index / 16 % 200) - 100);
    const int steps = (static_cast<int>(seed >> 24) - 128) * loudness / 128;
    sound.push_back(static_cast<float>(steps) / 128);
  }
  return sound;
}

Sound sine(double hz, unsigned rate, std::size_t samples, double amplitude) {
  Sound sound;
  for (unsigned index = 0; index < samples; ++index)
    sound.push_back(static_cast<float>(amplitude * std::sin(2 * std::numbers::pi * hz * index / rate)));
  return sound;
}

std::string write_sound(const TempDir& folder, const std::string& name, const Sound& interleaved,
                        unsigned rate, int format, int channels) {
  std::string path = folder.write(name, "");
  SF_INFO info{.samplerate = static_cast<int>(rate), .channels = channels, .format = format};
  SNDFILE* const file = sf_open(path.c_str(), SFM_WRITE, &info);
  REQUIRE_MESSAGE(file != nullptr, sf_strerror(nullptr));
  if ((format & SF_FORMAT_SUBMASK) <= SF_FORMAT_PCM_U8) {
    // From floats, libsndfile scales by one step less than it does when it reads.
    std::vector<int> whole;
    for (const float sample : interleaved) whole.push_back(static_cast<int>(sample * 0x1p31));
    sf_write_int(file, whole.data(), std::ssize(whole));
  } else {
    sf_write_float(file, interleaved.data(), std::ssize(interleaved));
  }
  sf_close(file);
  return path;
}

Pipe::Pipe(const TempDir& folder, std::string bytes) : path(folder.path("pipe")) {
  std::signal(SIGPIPE, SIG_IGN);
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  writer_ = std::thread([this, all = std::move(bytes)] {
    std::FILE* const pipe = std::fopen(path.c_str(), "wb");
    std::fwrite(all.data(), 1, all.size(), pipe);
    std::fclose(pipe);
  });
}

Pipe::~Pipe() {
  writer_.join();
  std::remove(path.c_str());
}

}  // namespace equirun::test
