// Draws the spans that hold no word: near misses of words, and pieces of other sound.
#include "lib/workloads/speech/features/script.hpp"

#include <span>

namespace equirun::speech {

namespace {

/// `words` are in order of their start.
bool is_nearly_a_word(const Span& span, std::span<const Span> words) {
  // A word that starts earlier has too much outside the span.
  const std::uint32_t earliest = span.first - std::min(span.first, span.end - span.first);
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

struct Landmark {
  std::uint32_t middle = 0;
  std::uint32_t length = 0;
};

Landmark draw_landmark(const Landmarks& landmarks, std::span<const Span> words, Draws& draws) {
  // However much is unlabelled, half of the spans lie near words, since those teach where a word ends.
  const std::size_t sounds = landmarks.sounds.size();
  const std::size_t choice = sounds == 0 ? 0 : draws.below(sounds + std::min(landmarks.lulls.size(), sounds));
  if (choice < sounds) {
    const Span& sound = landmarks.sounds[choice];
    return {sound.first + (sound.end - sound.first) / 2, sound.end - sound.first};
  }
  const Span like = words.empty() ? Span{0, 50} : words[draws.below(words.size())];
  return {landmarks.lulls[draws.below(landmarks.lulls.size())], like.end - like.first};
}

/// The two ends of a span near a landmark. Some have one end right, so that the network learns to place the other.
std::array<double, 2> draw_ends(const Landmark& landmark, Draws& draws) {
  const double length = landmark.length;
  if (draws.chance(0.4F)) {
    std::array ends{landmark.middle - length / 2 + draws.within(3),
                    landmark.middle + length / 2 + draws.within(3)};
    const float distance = draws.between(10, 35);
    const float shift = draws.chance(0.5F) ? distance : -distance;
    ends.at(draws.below(2)) += shift;
    return ends;
  }
  const double half = length / 2 * host::exact_exp(draws.between(-0.9F, 0.7F));
  const double middle = landmark.middle + 0.5 + length * draws.within(0.8F);
  return {middle - half, middle + half};
}

}  // namespace

std::vector<Span> draw_background(const Batch& staged, const Landmarks& landmarks, std::size_t count,
                                  Draws& draws) {
  constexpr std::size_t tries_for_each = 8;
  constexpr std::uint32_t least_frames = 8;
  std::vector<Span> spans;
  if (landmarks.sounds.empty() && landmarks.lulls.empty()) return spans;
  std::vector<Span> words = staged.spans;
  std::ranges::stable_sort(words, {}, &Span::first);
  for (std::size_t tries = 0; spans.size() < count && tries < tries_for_each * count; ++tries) {
    const Landmark landmark = draw_landmark(landmarks, words, draws);
    const std::array<double, 2> ends = draw_ends(landmark, draws);
    const std::size_t recording = staged.recording_of(landmark.middle);
    const auto inside = [&](double frame) {
      return static_cast<std::uint32_t>(
          std::clamp<double>(frame, staged.starts[recording], staged.starts[recording + 1]));
    };
    const Span span{inside(ends[0]), inside(ends[1])};
    if (span.end >= span.first + std::min(least_frames, landmark.length) && !is_nearly_a_word(span, words))
      spans.push_back(span);
  }
  return spans;
}

}  // namespace equirun::speech
