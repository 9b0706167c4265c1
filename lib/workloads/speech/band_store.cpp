#include "lib/workloads/speech/band_store.hpp"

#include <cmath>
#include <numeric>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/stop.hpp"

namespace equirun::speech {

BandStore::BandStore(SpeechEngine& engine, const AudioSet& audio, const FeatureSettings& settings)
    : area_(engine.context().scratch) {
  const Context& context = engine.context();
  // The file is nearly as fast as memory, so a large set goes there even if no limit is set.
  const u64 memory_bytes = context.host_memory != 0 ? context.host_memory : u64{128} << 20;
  const double seconds = audio.totals().seconds;
  if (seconds * FeatureSettings::frames_per_second * FeatureSettings::bands * sizeof(float) >
      static_cast<double>(memory_bytes))
    area_.move_to_disk();

  Digest digest;
  const auto keep = [&](const audio::BandPiece& piece) {
    energies_.append(piece.energies);
    digest.add_values(piece.energies);
    const u64 frames = energies_.size() / FeatureSettings::bands;
    if (piece.last) starts_.push_back(frames);
    report_progress(context,
                    {"second", frames / FeatureSettings::frames_per_second, static_cast<u64>(seconds)});
  };
  stop_together(engine,
                [&] { engine.internals().bands->read(audio.recordings, settings, keep, context.warn); });
  digest_ = digest.text();

  Digest labels;
  labels.add_values(starts_);
  for (const Recording& recording : audio.recordings) {
    labels.add_values(std::array<u64, 2>{recording.spans.size(), recording.whole});
    for (const LabelledSpan& span : recording.spans)
      labels.add_values(std::array{span.start, span.end, static_cast<double>(span.word)});
  }
  engine.internals().ranks.require_same(
      {{"the sound (which with " OPTION("math=fast") " depends on the device)",
        fmt::format("{} recordings, digest {:.16}", audio.recordings.size(), digest_)},
       {"the labels", fmt::format("digest {:.16}", labels.text())}});
}

Range BandStore::frames_of(std::size_t recording, const LabelledSpan& span) const {
  constexpr double slack = 1e-6;  // 0.07 times 100 is a little more than 7.
  const double all = frames(recording);
  const double first =
      std::clamp(std::floor(span.start * FeatureSettings::frames_per_second + slack), 0.0, all - 1);
  const double end =
      std::clamp(std::ceil(span.end * FeatureSettings::frames_per_second - slack), first + 1, all);
  return {static_cast<u32>(first), static_cast<u32>(end)};
}

Range BandStore::without_pauses(u32 recording, u32 least_pause) const {
  const Excerpt whole{recording, {0, frames(recording)}};
  const Matrix bands = fetch({&whole, 1}).frames;
  std::vector<double> loudness(bands.rows());
  for (std::size_t frame = 0; frame < bands.rows(); ++frame)
    loudness[frame] = std::accumulate(bands.row(frame).begin(), bands.row(frame).end(), 0.0);

  // A frame is quiet if it is within 6 dB of the quietest tenth, or 35 dB under the loudest frame. A frame within
  // 15 dB of the loudest never is.
  std::vector<double> sorted = loudness;
  std::ranges::sort(sorted);
  const double least = std::clamp(4 * sorted[sorted.size() / 10], sorted.back() / 3000, sorted.back() / 30);
  const auto pause = [&](const auto& first, const auto& end) {
    constexpr u32 margin = 3;
    const auto quiet =
        static_cast<u32>(std::find_if(first, end, [&](double level) { return level >= least; }) - first);
    return quiet >= std::max(least_pause, margin) ? quiet - margin : 0;
  };
  return {pause(loudness.begin(), loudness.end()),
          whole.frames.end - pause(loudness.rbegin(), loudness.rend())};
}

Batch BandStore::fetch(std::span<const Excerpt> excerpts) const {
  Batch batch;
  for (const Excerpt& excerpt : excerpts) batch.starts.push_back(batch.starts.back() + excerpt.frames.size());
  constexpr std::size_t bands = FeatureSettings::bands;
  batch.frames = Matrix(batch.starts.back(), bands);
  for (std::size_t index = 0; index < excerpts.size(); ++index) {
    const Excerpt& excerpt = excerpts[index];
    energies_.read((starts_[excerpt.recording] + excerpt.frames.first) * bands,
                   batch.frames.values().subspan(batch.starts[index] * bands, excerpt.frames.size() * bands));
  }
  return batch;
}

void check_span_lengths(const AudioSet& audio) {
  for (const Recording& recording : audio.recordings) {
    for (const LabelledSpan& span : recording.spans) {
      const bool labelled = span.word != LabelledSpan::no_word;
      if (!(span.start >= 0 && span.start <= span.end) || (labelled && span.word >= audio.words.size()))
        io::reject_at({recording.path}, "the span from {} s to {} s is not valid", span.start, span.end);
      if (span.end - span.start <= longest_span_seconds || !(labelled || audio.words.empty())) continue;
      io::reject_at(
          {recording.path}, "{:.1f} s is too long for one word; the limit is {} s. {}", span.end - span.start,
          longest_span_seconds,
          labelled ? "Give each word its start and end" : "'speech detect' finds words in a long recording");
    }
  }
}

}  // namespace equirun::speech
