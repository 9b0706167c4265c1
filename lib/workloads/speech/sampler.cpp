#include "lib/workloads/speech/sampler.hpp"

#include <numeric>

#include "lib/base/diagnostics.hpp"
#include "lib/compute/shuffle.hpp"

namespace equirun::speech {

namespace {

constexpr u64 split_stream = u64{1} << 61;
constexpr u64 first_pass_stream = u64{1} << 60;

constexpr u32 excerpt_frames = 500;
// Many small batches learn faster than a few large ones, and need less memory. So a batch grows only to hold enough
// examples of each word, and more data makes more batches. A small set is repeated within a batch.
constexpr double usual_batch_seconds = 750;
constexpr double longest_usual_batch_seconds = 3600;
constexpr double least_spans_of_a_word = 30;
constexpr double most_copies = 32;
constexpr u32 least_batches = 48;
constexpr double least_passes = 2;

std::vector<u32> first_numbers(std::size_t count) {
  std::vector<u32> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

RecordingSplit split_recordings(const AudioSet& audio, double share, u64 seed) {
  std::vector<u32> order = shuffled(first_numbers(audio.recordings.size()), seed, split_stream);
  std::ranges::stable_sort(order, {}, [&](u32 recording) {
    const std::vector<LabelledSpan>& spans = audio.recordings[recording].spans;
    return spans.empty() ? LabelledSpan::no_word : spans.front().word;
  });
  RecordingSplit split;
  for (std::size_t index = 0; index < order.size(); ++index) {
    const bool due =
        static_cast<double>(split.validation.size()) + 0.5 < static_cast<double>(index + 1) * share;
    (due ? split.validation : split.training).push_back(order[index]);
  }
  std::ranges::sort(split.training);
  std::ranges::sort(split.validation);

  const auto words_in = [&](const std::vector<u32>& recordings) {
    std::vector<bool> present(audio.words.size());
    for (const u32 recording : recordings) {
      for (const LabelledSpan& span : audio.recordings[recording].spans) {
        if (span.word != LabelledSpan::no_word) present[span.word] = true;
      }
    }
    return present;
  };
  const std::vector<bool> learnt = words_in(split.training);
  for (std::size_t word = 0; word < learnt.size(); ++word) {
    require(learnt[word], "no recording of {} is left to learn from{}", io::excerpt(audio.words[word]),
            share > 0 ? "; lower " OPTION("validation") : "");
  }
  require(share == 0 || words_in(split.validation) != std::vector<bool>(learnt.size()),
          OPTION("validation={}") " leaves out no labelled recording of these {}", share, order.size());
  return split;
}

BatchSampler::BatchSampler(const BandStore& store, const AudioSet& audio, std::span<const u32> recordings,
                           const SpeechOptions& options)
    : store_(store), seed_(options.seed) {
  double frames = 0;
  std::size_t spans = 0;
  for (const u32 recording : recordings) spans += audio.recordings[recording].spans.size();
  words_.reserve(spans);
  for (const u32 recording : recordings) {
    add_recording(recording, audio.recordings[recording]);
    frames += store.frames(recording);
  }
  const auto passes_in = [&](double seconds) {
    return seconds * FeatureSettings::frames_per_second / frames;
  };
  const double usual = std::clamp(
      least_spans_of_a_word * static_cast<double>(audio.words.size()) / static_cast<double>(words_.size()),
      passes_in(usual_batch_seconds), passes_in(longest_usual_batch_seconds));
  const double passes = std::min(options.batch_seconds != 0 ? passes_in(options.batch_seconds) : usual,
                                 options.augment ? most_copies : 1);
  const auto excerpts = static_cast<double>(excerpts_.size());
  excerpts_per_batch_ = static_cast<std::size_t>(std::ceil(passes * excerpts));
  const auto enough =
      static_cast<u32>(std::ceil(least_passes * excerpts / static_cast<double>(excerpts_per_batch_)));
  batches_ = options.batches != 0 ? options.batches : std::max(least_batches, enough);
  validation_interval_ = std::max(enough / least_batches, 1U);
}

void BatchSampler::add_recording(u32 recording, const Recording& labels) {
  constexpr u32 least_pause = 25;  // A shorter quiet stretch may be a soft part of the word.
  std::vector<Span> words;
  for (const LabelledSpan& label : labels.spans) {
    if (label.word == LabelledSpan::no_word) continue;
    const Range frames =
        labels.whole ? store_.without_pauses(recording, least_pause) : store_.frames_of(recording, label);
    words.push_back({frames.first, frames.end, label.word});
  }
  std::ranges::stable_sort(words, {}, &Span::first);

  constexpr u32 context = 30;
  const u32 frames = store_.frames(recording);
  auto next = words.begin();
  for (u32 first = 0; first < frames;) {
    u32 end = frames - first < 2 * excerpt_frames ? frames : first + excerpt_frames;
    u32 spoken_until = first;
    // Words that overlap stay in one excerpt. One shared frame does not count, or speech without pauses is never cut.
    for (; next != words.end() &&
           (next->first < end || next->first + 1 < spoken_until || spoken_until == frames);
         ++next) {
      words_.push_back(
          {std::max(next->first, first) - first, std::max(next->end, first + 1) - first, next->word});
      spoken_until = std::max(spoken_until, next->end);
    }
    // The cut keeps away from the words on both sides, as far as the pause allows.
    const u32 pause_end = next == words.end() ? frames : std::max(next->first, spoken_until);
    const u32 margin = std::min(context, (pause_end - spoken_until) / 2);
    if (end < frames) end = std::clamp(end, spoken_until + margin, pause_end - margin);
    excerpts_.push_back({recording, {first, end}});
    first_words_.push_back(words_.size());
    first = end;
  }
}

Batch BatchSampler::batch(u32 index) const {
  std::vector<u32> chosen;
  for (u64 place = u64{index} * excerpts_per_batch_; chosen.size() < excerpts_per_batch_;) {
    const std::vector<u32> pass =
        shuffled(first_numbers(excerpts_.size()), seed_, first_pass_stream + place / excerpts_.size());
    const std::span<const u32> rest = std::span(pass).subspan(place % excerpts_.size());
    const std::span<const u32> taken = rest.first(std::min(rest.size(), excerpts_per_batch_ - chosen.size()));
    chosen.insert(chosen.end(), taken.begin(), taken.end());
    place += taken.size();
  }
  std::vector<BandStore::Excerpt> excerpts(chosen.size());
  std::ranges::transform(chosen, excerpts.begin(), [&](u32 excerpt) { return excerpts_[excerpt]; });
  Batch batch = store_.fetch(excerpts);
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    const u32 start = batch.starts[place];
    for (std::size_t word = first_words_[chosen[place]]; word < first_words_[chosen[place] + 1]; ++word)
      batch.spans.push_back({start + words_[word].first, start + words_[word].end, words_[word].word});
  }
  return batch;
}

void BatchSampler::set_word_lengths(SpeechModel& model) const {
  std::vector<std::vector<u32>> lengths(model.words.size());
  for (const Span& span : words_) lengths[span.word].push_back(span.end - span.first);
  for (std::vector<u32>& own : lengths) {
    // Drops 2% at each end as badly trimmed clips, and then widens the range for faster and slower speakers.
    std::ranges::sort(own);
    const std::size_t outliers = own.size() / 50;
    model.shortest.push_back(std::max(own[outliers] * 4 / 5, 1U));
    model.longest.push_back(own[own.size() - 1 - outliers] * 5 / 4);
  }
}

}  // namespace equirun::speech
