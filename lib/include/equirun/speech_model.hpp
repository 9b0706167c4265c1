// A trained word detector, and its file. docs/speech.md and docs/formats.md describe them.
#pragma once

#include <cstdint>
#include <equirun/matrix.hpp>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// How sound becomes a network's input. There are 100 frames a second, each of a window of 25 ms.
struct FeatureSettings {
  static constexpr std::uint32_t frames_per_second = 100;
  static constexpr std::uint32_t bands = 32;
  static constexpr std::uint32_t coefficients = 13;

  std::uint32_t rate = 16000;  ///< Sound is resampled to this: a multiple of 200 from 8,000 to 48,000.

  friend bool operator==(const FeatureSettings&, const FeatureSettings&) = default;
};

enum class Activation { softsign, sigmoid };

std::string_view to_string(Activation activation);

/// The shape of a network.
struct Architecture {
  /// Such as h256w7,mean2,h256w5. hHwW is a convolution with H units over W frames; meanR is the mean over runs of
  /// R frames; lPnormR is their Lp norm.
  std::string layers = "h128w21";
  Activation activation = Activation::softsign;
  std::uint32_t parts = 6;     ///< Each span is pooled in so many.
  std::string pooling = "l2";  ///< Of those parts: mean, or a norm such as l2.

  friend bool operator==(const Architecture&, const Architecture&) = default;
};

struct SpeechModel {
  std::vector<std::string> words;
  FeatureSettings features;
  Architecture architecture;
  /// One for each convolution, and a last for the logistic outputs. A column is a unit. The rows are its inputs,
  /// frame by frame or part by part, and then its bias.
  std::vector<Matrix> weights;
  /// The lengths of the words that were learnt, in frames: for each word, a low and a high one.
  std::vector<std::uint32_t> shortest;
  std::vector<std::uint32_t> longest;

  [[nodiscard]] std::size_t parameters() const;
  /// Of the weights' bits.
  [[nodiscard]] std::string digest() const;
};

/// Leaves an older file whole if it fails.
void save_speech_model(const SpeechModel& model, const std::string& path);
/// Opens a model or a checkpoint. Throws InputError if the file is neither, or is damaged.
SpeechModel load_speech_model(const std::string& path);

}  // namespace equirun
#pragma GCC visibility pop
