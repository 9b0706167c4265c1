// From files to the energies of mel bands, frame by frame.
#pragma once

#include <equirun/audio.hpp>
#include <equirun/runtime/device.hpp>
#include <equirun/speech_model.hpp>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace equirun::audio {

/// Some frames of one recording. Frame t is centred on the middle of its hundredth of a second, and a recording has
/// one for each hundredth that it has begun.
struct BandPiece {
  std::size_t recording = 0;
  std::span<const float> energies;  ///< FeatureSettings::bands for each frame. They are finite and positive.
  bool last = false;
  double seconds = 0;  ///< The recording's length, with its last piece.
};

class BandReader {
 public:
  BandReader() = default;
  BandReader(const BandReader&) = delete;
  BandReader& operator=(const BandReader&) = delete;
  virtual ~BandReader() = default;

  /// Decodes, resamples and analyses the files in bounded memory, and hands over their pieces in order.
  /// Throws InputError, naming the file, if one cannot be decoded to its end or holds no sound.
  /// A reader gives each warning once, however often it reads the file.
  virtual void read(std::span<const Recording> recordings, const FeatureSettings& settings,
                    const std::function<void(const BandPiece&)>& take, const Warn& warn) = 0;
};

/// It sends up to `load_bytes` to the device at once; 0 suits the device and its budget. Between reads it holds no
/// device memory, and `take` may use the device too. `threads` decode the files.
std::unique_ptr<BandReader> device_band_reader(Device& device, std::size_t load_bytes = 0,
                                               unsigned threads = 0);
/// In double precision, and with a whole recording in memory.
std::unique_ptr<BandReader> reference_band_reader();

}  // namespace equirun::audio
