// Sounds and their files, made by the tests.
#pragma once

#include <sndfile.h>

#include <string>
#include <thread>
#include <vector>

#include "tests/support/files.hpp"

namespace equirun::test {

using Sound = std::vector<float>;

constexpr int wav_16 = SF_FORMAT_WAV | SF_FORMAT_PCM_16;
constexpr int wav_float = SF_FORMAT_WAV | SF_FORMAT_FLOAT;
constexpr int flac_16 = SF_FORMAT_FLAC | SF_FORMAT_PCM_16;

/// Noise that swells and fades, in whole steps of 1/128, which every lossless format keeps.
Sound noise(std::size_t samples, unsigned seed = 1);
Sound sine(double hz, unsigned rate, std::size_t samples, double amplitude = 0.5);

/// Returns the path.
std::string write_sound(const TempDir& folder, const std::string& name, const Sound& interleaved,
                        unsigned rate, int format = wav_16, int channels = 1);

/// Makes a FIFO, and writes the bytes into it once it is opened.
class Pipe {
 public:
  Pipe(const TempDir& folder, std::string bytes);
  ~Pipe();

  const std::string path;

 private:
  std::thread writer_;
};

}  // namespace equirun::test
