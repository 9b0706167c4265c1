// The random parts of augmentation: changes of speaker, channel and noise, and the spans that hold no word.
#include <span>

#include "lib/workloads/speech/features/augmentation.hpp"

namespace equirun::speech {

namespace {

void add_times(PerBand& sum, float factor, const PerBand& curve) {
  for (std::size_t band = 0; band < sum.size(); ++band) sum[band] += factor * curve[band];
}

/// In units of 1,127 mel.
float mel_of_hz(double hz) {
  return host::exact_log(static_cast<float>(1 + hz / 700));
}

/// `words` are in order of their start.
bool is_nearly_a_word(const Span& span, std::span<const Span> words) {
  // A word that starts earlier has too much outside the span.
  const u32 earliest = span.first - std::min(span.first, span.end - span.first);
  for (auto word = std::ranges::lower_bound(words, earliest, {}, &Span::first);
       word != words.end() && word->first < span.end; ++word) {
    const double shared =
        static_cast<double>(std::min(span.end, word->end)) - std::max(span.first, word->first);
    const double off = std::max(std::abs(static_cast<double>(span.first) - word->first),
                                std::abs(static_cast<double>(span.end) - word->end));
    if (off <= word_leeway &&
        shared >= word_overlap * (std::max(span.end, word->end) - std::min(span.first, word->first)))
      return true;
  }
  return false;
}

struct Anchor {
  u32 middle = 0;
  u32 length = 0;
};

Anchor draw_anchor(const Anchors& anchors, std::span<const Span> words, RandomStream& random) {
  // At least half of the spans lie near words, since those teach the network where a word ends.
  const std::size_t sounds = anchors.sounds.size();
  const std::size_t choice = sounds == 0 ? 0 : random.below(sounds + std::min(anchors.gaps.size(), sounds));
  if (choice < sounds) {
    const Span& sound = anchors.sounds[choice];
    return {sound.first + (sound.end - sound.first) / 2, sound.end - sound.first};
  }
  const Span like = words.empty() ? Span{0, 50} : words[random.below(words.size())];
  return {anchors.gaps[random.below(anchors.gaps.size())], like.end - like.first};
}

/// The ends of a span near an anchor. Some have one end right, so that the network learns to place the other.
std::array<double, 2> draw_ends(const Anchor& anchor, RandomStream& random) {
  const double length = anchor.length;
  if (random.chance(0.4F)) {
    std::array ends{anchor.middle - length / 2 + random.within(3),
                    anchor.middle + length / 2 + random.within(3)};
    const float distance = random.between(10, 35);
    const float shift = random.chance(0.5F) ? distance : -distance;
    ends.at(random.below(2)) += shift;
    return ends;
  }
  const double half = length / 2 * host::exact_exp(random.between(-0.9F, 0.7F));
  const double middle = anchor.middle + 0.5 + length * random.within(0.8F);
  return {middle - half, middle + half};
}

}  // namespace

Augmenter::Augmenter(const FeatureSettings& settings) {
  const float lowest = mel_of_hz(audio::lowest_hz);
  const float spacing =
      (mel_of_hz(audio::highest_share_of_rate * settings.rate) - lowest) / (FEATURE_BANDS + 1);
  for (u32 band = 0; band < FEATURE_BANDS; ++band) {
    stretch_[band] = (1 - host::exact_exp(-lowest - spacing * static_cast<float>(band + 1))) / spacing;
    tilt_[band] = host::exact_log(static_cast<float>(band + 4));
    const double along = (band + 0.5) / FEATURE_BANDS;
    for (u32 k = 1; k <= wobbles_.size(); ++k)
      wobbles_[k - 1][band] = static_cast<float>(audio::sin_pi(k * along)) / spacing;
    for (u32 k = 1; k <= ripples_.size(); ++k)
      ripples_[k - 1][band] = static_cast<float>(audio::cos_pi(k * along) / std::sqrt(k));
  }
}

PerBand Augmenter::warp(RandomStream& random, float strength, float distortion) const {
  constexpr float most_stretch = 0.08F;
  constexpr float wobble = 0.026F;  // About 30 mel.
  PerBand warp{};
  add_times(warp, random.within(strength * most_stretch), stretch_);
  for (const PerBand& curve : wobbles_) add_times(warp, random.normal(strength * distortion * wobble), curve);
  for (u32 band = 0; band < FEATURE_BANDS; ++band)
    warp[band] = std::clamp(warp[band] + static_cast<float>(band), 0.0F, FEATURE_BANDS - 1.0F);
  return warp;
}

PerBand Augmenter::ripple(RandomStream& random, float decibels) const {
  PerBand logs{};
  for (const PerBand& curve : ripples_) add_times(logs, random.normal(decibels * log_per_decibel), curve);
  return logs;
}

PerBand Augmenter::channel(RandomStream& random, float strength) const {
  PerBand logs = ripple(random, 2 * strength);
  const float gain = random.within(5 * log_per_decibel * strength);
  for (float& each : logs) each += gain;
  return logs;
}

PerBand Augmenter::noise(RandomStream& random) const {
  PerBand energies = ripple(random, 2);
  add_times(energies, random.between(-1, 4.4F), tilt_);  // White noise has about 3.6, after pre-emphasis.
  float total = 0;
  for (float& each : energies) {
    each = host::exact_exp(each);
    total += each;
  }
  const float scale = peak * host::exact_exp(-random.between(5, 45) * log_per_decibel) / total;
  for (float& each : energies) each *= scale;
  return energies;
}

Matrix Augmenter::noise_factors(RandomStream& random) {
  Matrix factors(256, FEATURE_BANDS);
  for (std::size_t row = 0; row < factors.rows(); ++row) {
    // Higher bands are wider, and so steadier.
    for (u32 band = 0; band < FEATURE_BANDS; ++band)
      factors.row(row)[band] =
          host::exact_exp(random.normal(0.8F - 0.4F * static_cast<float>(band) / FEATURE_BANDS));
  }
  return factors;
}

std::vector<Span> draw_background(const Batch& batch, const Anchors& anchors, std::size_t count,
                                  RandomStream& random) {
  constexpr std::size_t tries_for_each = 8;
  constexpr u32 least_frames = 8;
  std::vector<Span> spans;
  if (anchors.sounds.empty() && anchors.gaps.empty()) return spans;
  std::vector<Span> words = batch.spans;
  std::ranges::stable_sort(words, {}, &Span::first);
  for (std::size_t tries = 0; spans.size() < count && tries < tries_for_each * count; ++tries) {
    const Anchor anchor = draw_anchor(anchors, words, random);
    const std::array<double, 2> ends = draw_ends(anchor, random);
    const std::size_t recording = batch.recording_of(anchor.middle);
    const auto inside = [&](double frame) {
      return static_cast<u32>(
          std::clamp<double>(frame, batch.starts[recording], batch.starts[recording + 1]));
    };
    const Span span{inside(ends[0]), inside(ends[1])};
    if (span.end >= span.first + std::min(least_frames, anchor.length) && !is_nearly_a_word(span, words))
      spans.push_back(span);
  }
  return spans;
}

}  // namespace equirun::speech
