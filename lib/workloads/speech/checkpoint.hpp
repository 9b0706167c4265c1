// A checkpoint is a model file that also holds what training needs to go on.
#pragma once

#include <equirun/speech.hpp>
#include <map>

namespace equirun::speech {

struct Checkpoint {
  SpeechModel model;           ///< The best so far.
  std::vector<float> weights;  ///< Where training stands.
  std::vector<float> average;  ///< Of the weights after each batch, the later ones counting more.
  std::vector<SpeechStep> steps;
  std::uint32_t kept_batch = 0;
  /// All that decides the bits, by name.
  std::map<std::string, std::string> settings;
};

void save_checkpoint(const Checkpoint& checkpoint, const std::string& path);
/// Throws InputError if the file is no checkpoint, or names the first of `settings` that it was not made with.
Checkpoint load_checkpoint(const std::string& path, const std::map<std::string, std::string>& settings);

}  // namespace equirun::speech
