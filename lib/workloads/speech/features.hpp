// From band energies to what a network takes, as they are or changed at random for training.
#pragma once

#include <equirun/runtime/device.hpp>
#include <equirun/speech_model.hpp>
#include <memory>

#include "lib/workloads/speech/batch.hpp"

namespace equirun::speech {

/// How a batch for training is made.
struct Staging {
  std::uint64_t seed = 0;
  std::uint32_t batch = 0;  ///< Each has other random numbers.
  bool augment = true;
  double background = 1;  ///< As in SpeechOptions.
};

/// Both calls take band energies, and give MFCCs that are scaled to about 1.
class Featurizer {
 public:
  /// A frame's features depend on no frame further off than this.
  static constexpr std::uint32_t reach = 30;

  Featurizer() = default;
  Featurizer(const Featurizer&) = delete;
  Featurizer& operator=(const Featurizer&) = delete;
  virtual ~Featurizer() = default;

  /// Keeps the recordings and the spans.
  virtual Batch plain(Batch bands, const FeatureSettings& settings) = 0;

  /// Each recording is a clip of one word, or an excerpt of a long recording with all the words in it, if any, as
  /// spans. One may be there several times. The result has each word once, and background spans.
  virtual Batch staged(const Batch& bands, const FeatureSettings& settings, const Staging& staging) = 0;
};

std::unique_ptr<Featurizer> device_featurizer(Device& device);
std::unique_ptr<Featurizer> reference_featurizer();

}  // namespace equirun::speech
