// Where a WAV file's samples lie. libsndfile trusts the placeholder lengths of streaming writers, and does not
// report a file that is cut short.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/data/sound/input.hpp"

namespace equirun::audio {

struct WaveHeader {
  std::uint64_t data_start = 0;
  std::optional<std::uint64_t> data_bytes;  ///< Unless the writer did not know.
  std::uint64_t file_bytes = 0;             ///< Of no meaning without data_bytes.
};

/// Nothing, unless `input` is a RIFF WAVE file with a data chunk.
std::optional<WaveHeader> read_wave_header(Input& input);

}  // namespace equirun::audio
