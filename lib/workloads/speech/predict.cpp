#include <cmath>
#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/base/parallel.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/text.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/workloads/speech/band_store.hpp"

namespace equirun {

namespace speech {

Matrix span_logits(SpeechEngine& engine, const BandStore& store, const AudioSet& audio,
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
    stop_together(engine);
    const Engine& stages = engine.internals();
    Batch bands = store.fetch(std::exchange(excerpts, {}));
    bands.spans = std::exchange(spans, {});
    const Matrix found =
        stages.networks->logits(topology, weights, stages.features->plain(std::move(bands), settings));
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
    const u32 origin = frames - excerpt.end;  // If this wraps around, the sums below wrap back.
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

void check_recordings(const AudioSet& audio, const HostContext& context) {
  const StopScope stoppable(context);
  speech::check_span_lengths(audio);
  io::Warnings given_when_predicting;
  parallel_for(audio.recordings.size(), context.threads, [&](std::size_t index, unsigned /*worker*/) {
    audio::Decoder decoder(audio::Input(audio.recordings[index]), given_when_predicting);
    for (std::vector<float> samples; decoder.read(samples);) samples.clear();
  });
}

void check_labels(const AudioSet& audio, const std::string& audio_path, const std::vector<std::string>& words,
                  bool for_report, const Warn& warn) {
  std::vector<std::string_view> unknown;
  for (const std::string& word : audio.words) {
    if (std::ranges::find(words, word) == words.end()) unknown.emplace_back(word);
  }
  require(!for_report || unknown.size() < audio.words.size(),
          OPTION("report") " needs labels to test on, and {} has none that the model learns",
          input_name(audio_path));
  if (unknown.empty() || !warn) return;
  warn(fmt::format("{} has words that the model does not learn, which count against precision only: {}",
                   input_name(audio_path),
                   io::excerpt_list(unknown.size(), 8, [&](std::size_t index) { return unknown[index]; })));
}

Matrix predict_speech(SpeechEngine& engine, const SpeechModel& model, const AudioSet& audio) {
  const StopScope held{std::stop_token()};  // See stop_together.
  const speech::Topology topology = speech::checked_topology(model);
  speech::check_span_lengths(audio);
  const speech::BandStore store(engine, audio, model.features);
  std::vector<std::uint32_t> recordings(audio.recordings.size());
  std::iota(recordings.begin(), recordings.end(), 0);
  Matrix found = speech::span_logits(engine, store, audio, recordings, model.features, topology,
                                     speech::joined_weights(model));
  for (float& value : found.values()) value = speech::probability_of(value);
  return found;
}

SpeechPredictions::SpeechPredictions(SpeechEngine& engine, const SpeechModel& trained, const AudioSet& set,
                                     Role of_set)
    : model(trained), audio(set), role(of_set) {
  const Matrix by_recording = predict_speech(engine, model, audio);
  if (!audio.words.empty()) score = score_speech(model, audio, by_recording);

  std::vector<std::pair<Row, std::span<const float>>> found;
  for (const Recording& recording : audio.recordings) {
    for (const LabelledSpan& span : recording.spans) {
      const std::span<const float> each = by_recording.row(found.size());
      const auto best = std::ranges::max_element(each);
      found.emplace_back(Row{&recording, &span, static_cast<std::uint32_t>(best - each.begin()), *best},
                         each);
    }
  }
  // A list may go back and forth between its recordings.
  std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.first.span->row; });
  probabilities = Matrix(found.size(), model.words.size());
  for (const auto& [row, each] : found) {
    std::ranges::copy(each, probabilities.row(rows.size()).begin());
    rows.push_back(row);
  }
}

std::string SpeechPredictions::digest() const {
  return digest_of(probabilities.values());
}

}  // namespace equirun
