#include "lib/speech/predict.hpp"

#include <numeric>

namespace equirun {

namespace speech {

Matrix span_logits(Engine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const FeatureSettings& settings, const Topology& topology,
                   std::span<const float> weights) {
  constexpr u32 frames_at_once = 1 << 18;
  const u32 margin = topology.context + Featurizer::reach;
  std::size_t count = 0;
  for (const u32 recording : recordings) count += audio.recordings[recording].spans.size();
  Matrix all(count, topology.output().units);

  std::vector<BandStore::Excerpt> excerpts;
  std::vector<Span> spans;
  u32 frames = 0;
  std::size_t done = 0;
  const auto run = [&] {
    Batch bands = store.fetch(std::exchange(excerpts, {}));
    bands.spans = std::exchange(spans, {});
    const Matrix found =
        engine.networks->logits(topology, weights, engine.features->plain(std::move(bands), settings));
    std::ranges::copy(found.values(), all.row(done).begin());
    done += found.rows();
    frames = 0;
  };
  for (const u32 recording : recordings) {
    for (const LabelledSpan& labelled : audio.recordings[recording].spans) {
      const Range span = store.frames_of(recording, labelled);
      // Starting on a multiple of the stride keeps pooling's runs where the whole recording has them.
      const Range needed{(span.first - std::min(span.first, margin)) / topology.stride * topology.stride,
                         std::min(span.end + margin, store.frames(recording))};
      const bool joins = !excerpts.empty() && excerpts.back().recording == recording &&
                         needed.first >= excerpts.back().frames.first &&
                         needed.first <= excerpts.back().frames.end;
      if (!joins) excerpts.push_back({recording, {needed.first, needed.first}});
      Range& excerpt = excerpts.back().frames;
      const u32 origin = frames - excerpt.end;  // It may wrap around, and then wraps back.
      excerpt.end = std::max(excerpt.end, needed.end);
      frames = origin + excerpt.end;
      spans.push_back({origin + span.first, origin + span.end});
      if (frames >= frames_at_once) run();
    }
  }
  if (!spans.empty()) run();
  return all;
}

}  // namespace speech

Matrix predict_speech(SpeechEngine& engine, const SpeechModel& model, const AudioSet& audio) {
  const speech::Topology topology = speech::checked_topology(model);
  speech::check_span_lengths(audio, true);
  const speech::BandStore store(engine, audio, model.features, SpeechOptions{}.host_memory);
  std::vector<std::uint32_t> recordings(audio.recordings.size());
  std::iota(recordings.begin(), recordings.end(), 0);
  Matrix found = speech::span_logits(engine.internals(), store, audio, recordings, model.features, topology,
                                     speech::joined_weights(model));
  for (float& value : found.values()) value = speech::probability_of(value);
  return found;
}

}  // namespace equirun
