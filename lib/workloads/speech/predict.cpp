#include "lib/workloads/speech/predict.hpp"

#include <cmath>
#include <numeric>

#include "lib/base/parallel.hpp"
#include "lib/data/sound/decoder.hpp"

namespace equirun {

namespace speech {

Matrix span_logits(Engine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const FeatureSettings& settings, const Topology& topology,
                   std::span<const float> weights) {
  constexpr u32 frames_at_once = 1 << 18;
  constexpr u32 longest_span = longest_span_seconds * FeatureSettings::frames_per_second;
  constexpr u32 least_pause = 8;
  const u32 margin = topology.context + Featurizer::reach;
  std::size_t count = 0;
  for (const u32 recording : recordings) count += audio.recordings[recording].spans.size();
  Matrix all(count, topology.output().units);
  std::ranges::fill(all.values(), -INFINITY);

  std::vector<BandStore::Excerpt> excerpts;
  std::vector<Span> spans;
  u32 frames = 0;
  std::vector<std::size_t> owners;  // For each of `spans`, its row.
  const auto run = [&] {
    Batch bands = store.fetch(std::exchange(excerpts, {}));
    bands.spans = std::exchange(spans, {});
    const Matrix found =
        engine.networks->logits(topology, weights, engine.features->plain(std::move(bands), settings));
    for (std::size_t index = 0; index < owners.size(); ++index) {
      const std::span<float> best = all.row(owners[index]);
      std::ranges::transform(found.row(index), best, best.begin(), std::ranges::max);
    }
    owners.clear();
    frames = 0;
  };
  std::size_t row = 0;
  const auto add = [&](u32 recording, Range span) {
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
    owners.push_back(row);
  };
  for (const u32 recording : recordings) {
    for (const LabelledSpan& labelled : audio.recordings[recording].spans) {
      const Range span = store.frames_of(recording, labelled);
      add(recording, {span.first, std::min(span.end, span.first + longest_span)});
      if (audio.recordings[recording].whole && span.size() <= longest_span) {
        const Range sounding = store.without_pauses(recording, least_pause);
        if (sounding.size() < span.size()) add(recording, sounding);
      }
      ++row;
      if (frames >= frames_at_once) run();
    }
  }
  if (!spans.empty()) run();
  return all;
}

}  // namespace speech

void speech::check_audio(const AudioSet& audio, unsigned threads) {
  speech::check_span_lengths(audio);
  io::Warnings given_when_predicting;
  parallel_for(audio.recordings.size(), threads, [&](std::size_t index, unsigned /*worker*/) {
    audio::Decoder decoder(audio::Input(audio.recordings[index]), given_when_predicting);
    for (std::vector<float> samples; decoder.read(samples);) samples.clear();
  });
}

Matrix predict_speech(SpeechEngine& engine, const SpeechModel& model, const AudioSet& audio) {
  const speech::Topology topology = speech::checked_topology(model);
  speech::check_span_lengths(audio);
  const speech::BandStore store(engine, audio, model.features, SpeechOptions{}.host_memory);
  std::vector<std::uint32_t> recordings(audio.recordings.size());
  std::iota(recordings.begin(), recordings.end(), 0);
  Matrix found = speech::span_logits(engine.internals(), store, audio, recordings, model.features, topology,
                                     speech::joined_weights(model));
  for (float& value : found.values()) value = speech::probability_of(value);
  return found;
}

}  // namespace equirun
