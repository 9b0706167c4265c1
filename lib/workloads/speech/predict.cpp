#include <algorithm>
#include <cmath>
#include <equirun/speech.hpp>
#include <map>
#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/text.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/workloads/speech/band_store.hpp"

namespace equirun {

namespace speech {

Matrix span_logits(SpeechEngine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const Topology& topology,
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
    const Matrix found = stages.networks->logits(topology, weights, stages.features->plain(std::move(bands)));
    for (std::size_t index = 0; index < owners.size(); ++index) {
      const std::span<float> best = all.row(owners[index]);
      std::ranges::transform(found.row(index), best, best.begin(), std::ranges::max);
    }
    owners.clear();
    frames = 0;
  };
  std::size_t row = 0;
  const auto add = [&](u32 recording, Range span) {
    // Starting on a multiple of the stride keeps pooling aligned as it is in the whole recording.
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
  io::Warnings ignored;  // Predicting gives them.
  parallel_for(audio.recordings.size(), context.threads, [&](std::size_t index, unsigned /*worker*/) {
    audio::Decoder decoder(audio::Input(audio.recordings[index], context.scratch), ignored);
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
  const StopScope no_stop{std::stop_token()};  // See stop_together.
  const speech::Topology topology = speech::checked_topology(model);
  speech::check_span_lengths(audio);
  const speech::BandStore store(engine, audio, model.features);
  std::vector<std::uint32_t> recordings(audio.recordings.size());
  std::iota(recordings.begin(), recordings.end(), 0);
  Matrix found =
      speech::span_logits(engine, store, audio, recordings, topology, speech::joined_weights(model));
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
  // Restores the order of the input list, which may alternate between recordings.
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

namespace {

struct Ranked {
  float probability;
  bool is_word;
};

/// Equal probabilities pass a threshold together, so their order does not count.
WordScore score_ranking(std::vector<Ranked> ranking) {
  std::ranges::sort(ranking, std::greater{}, &Ranked::probability);
  WordScore score{.spans = static_cast<std::uint64_t>(std::ranges::count(ranking, true, &Ranked::is_word))};
  double found = 0;
  double recall = 0;
  for (std::size_t index = 0; index < ranking.size(); ++index) {
    found += ranking[index].is_word ? 1 : 0;
    if (index + 1 < ranking.size() && ranking[index + 1].probability == ranking[index].probability) continue;
    const PrecisionRecall point{ranking[index].probability, found / static_cast<double>(index + 1),
                                found / static_cast<double>(score.spans)};
    if (!(point.recall > recall)) continue;
    score.average_precision += (point.recall - recall) * point.precision;
    recall = point.recall;
    score.curve.push_back(point);
  }
  return score;
}

}  // namespace

double SpeechScore::accuracy() const {
  return spans == 0 ? 0 : static_cast<double>(correct) / static_cast<double>(spans);
}

double SpeechScore::mean_average_precision() const {
  double sum = 0;
  double count = 0;
  for (const WordScore& word : words) {
    sum += word.average_precision;
    count += word.spans > 0 ? 1 : 0;
  }
  return count == 0 ? 0 : sum / count;
}

SpeechScore score_speech(const SpeechModel& model, const AudioSet& audio, const Matrix& probabilities) {
  const std::size_t words = model.words.size();
  std::map<std::string_view, std::size_t> known;
  for (std::size_t word = 0; word < words; ++word) known[model.words[word]] = word;

  struct Labelled {
    std::size_t row;
    std::size_t word;  // `words` if the model lacks it.
  };
  std::vector<Labelled> labelled;
  std::size_t rows = 0;
  for (const Recording& recording : audio.recordings) {
    for (const LabelledSpan& span : recording.spans) {
      if (span.word != LabelledSpan::no_word) {
        const auto found = known.find(audio.words.at(span.word));
        labelled.push_back({rows, found == known.end() ? words : found->second});
      }
      ++rows;
    }
  }
  require(probabilities.rows() == rows && probabilities.columns() == words,
          "{} by {} probabilities for {} spans and {} words", probabilities.rows(), probabilities.columns(),
          rows, words);

  SpeechScore score;
  score.confusion.assign(words, std::vector<std::uint64_t>(words));
  for (const auto [row, word] : labelled) {
    ++(word < words ? score.spans : score.unknown);
    if (word == words) continue;
    const std::span<const float> each = probabilities.row(row);
    const auto predicted = static_cast<std::size_t>(std::ranges::max_element(each) - each.begin());
    ++score.confusion[word][predicted];
    score.correct += predicted == word ? 1 : 0;
  }
  for (std::size_t word = 0; word < words; ++word) {
    std::vector<Ranked> ranking;
    ranking.reserve(labelled.size());
    for (const Labelled& span : labelled)
      ranking.push_back({probabilities.row(span.row)[word], span.word == word});
    score.words.push_back(score_ranking(std::move(ranking)));
  }
  return score;
}

}  // namespace equirun
