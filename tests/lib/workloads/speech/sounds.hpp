// Band energies of made-up speech.
#pragma once

#include "lib/workloads/speech/features/augmentation.hpp"

namespace equirun::test {

/// Adds a recording whose words, counted from its start, are each a gliding peak. The rest is faint noise.
inline void add_recording(speech::Batch& batch, std::uint32_t frames, const std::vector<speech::Span>& words,
                          float gain = 1) {
  const std::uint32_t start = batch.starts.back();
  speech::RandomStream random(start, 0);
  std::vector<float> energies(batch.frames.values().begin(), batch.frames.values().end());
  for (std::uint32_t frame = 0; frame < frames; ++frame) {
    for (std::uint32_t band = 0; band < FeatureSettings::bands; ++band) {
      float energy = 1e-8F;
      for (const speech::Span& word : words) {
        if (frame < word.first || frame >= word.end) continue;
        const float off =
            static_cast<float>((word.word * 7 + (frame - word.first) / 4) % 32) - static_cast<float>(band);
        energy += 1e-2F / (1 + off * off);
      }
      energies.push_back(gain * energy * random.between(0.5F, 1.5F) + FEATURE_SILENCE);
    }
  }
  batch.frames = Matrix(start + frames, FeatureSettings::bands, energies);
  batch.starts.push_back(start + frames);
  for (const speech::Span& word : words)
    batch.spans.push_back({start + word.first, start + word.end, word.word});
}

/// Clips from one frame up, at many levels, and excerpts with words that touch or overlap, or with none.
inline speech::Batch mixed_sounds(std::uint32_t clips) {
  speech::Batch batch;
  for (std::uint32_t clip = 0; clip < clips; ++clip) {
    const std::uint32_t frames = 1 + clip * 17 % 60;
    add_recording(batch, frames, {{0, frames, clip % 5}}, clip % 3 == 0 ? 1e-3F : 10);
  }
  add_recording(batch, 230, {{150, 230, 1}, {0, 30, 2}, {30, 55, 0}, {50, 52, 4}});
  add_recording(batch, 90, {});
  add_recording(batch, 70, {{20, 50, 3}}, 0);
  return batch;
}

}  // namespace equirun::test
