#include "lib/workloads/speech/features/script.hpp"

#include <numeric>

namespace equirun::speech {

namespace {

constexpr u64 first_script_stream = u64{1} << 59;

// Shares of recordings, of clips or of words.
constexpr float noisy_share = 0.7F;
constexpr float bare_share = 0.3F;
constexpr float cut_up_share = 0.25F;
constexpr float decoy_share = 0.15F;
constexpr float empty_share = 0.015F;

constexpr float most_log_tempo = 0.2F;
constexpr float most_bend = 0.5F;
constexpr float most_crop = 0.12F;
constexpr u32 most_jitter = 4;
constexpr float decoy_oddness = 4;
constexpr u32 frames_per_lull = 50;

/// Lays out new recordings of three kinds: a bare clip, as `predict` sees it; a scene of clips and decoys with
/// pauses between them, as `detect` sees them; and an excerpt with its own context.
class Playwright {
 public:
  Playwright(const Batch& bands, const FeatureSettings& settings, const Staging& staging)
      : bands_(bands),
        staging_(staging),
        strength_(staging.augment ? 1 : 0),
        palette_(settings),
        draws_(staging.seed, first_script_stream + staging.batch),
        words_(bands.spans) {
    std::erase_if(words_, [](const Span& span) { return span.word == Span::background; });
    std::ranges::stable_sort(words_, {}, &Span::first);
    script_.grains = Palette::grains(draws_);
    script_.cues.reserve(2 * bands.frames.rows());
  }

  Script write() && {
    const std::size_t recordings = bands_.starts.size() - 1;
    auto next = words_.begin();
    for (std::size_t recording = 0; recording < recordings; ++recording) {
      const Span whole{bands_.starts[recording], bands_.starts[recording + 1]};
      const auto first = next;
      next = std::ranges::lower_bound(next, words_.end(), whole.end, {}, &Span::first);
      if (whole.first < whole.end) cast(whole, {first, next});
    }
    for (std::span<const Member> waiting = company_; !waiting.empty();) {
      std::size_t count = 1;
      while (count < waiting.size() && draws_.chance(0.75F)) ++count;
      add_scene(waiting.first(count));
      waiting = waiting.subspan(count);
    }
    add_background(static_cast<double>(std::max(words_.size(), recordings)) * staging_.background);
    return std::move(script_);
  }

 private:
  struct Speaker {
    PerBand places;
    PerBand gains;
  };

  /// A word that waits for a scene, or a decoy that begins like it.
  struct Member {
    Span word;
    bool is_decoy = false;
  };

  /// Chooses whether a recording stays an excerpt, or its words become bare clips or join scenes.
  void cast(const Span& whole, std::span<const Span> words) {
    const bool is_clip = words.size() == 1 && words[0].first == whole.first && words[0].end == whole.end;
    const bool as_clips = is_clip || (!words.empty() && draws_.chance(strength_ * cut_up_share));
    if (!as_clips) add_excerpt(whole, words);
    const bool has_scenes = staging_.augment || staging_.background > 0;
    const auto extras = static_cast<float>(std::min(staging_.background, 1.0));
    for (const Span& word : words) {
      if (as_clips && has_scenes && !draws_.chance(bare_share)) {
        company_.push_back({word});
      } else if (as_clips) {
        add_bare(word);
      }
      if (draws_.chance(extras * decoy_share)) company_.push_back({word, true});
      if (draws_.chance(extras * empty_share)) add_empty();
    }
  }

  void add_bare(const Span& word) {
    open_recording();
    script_.staged.spans.push_back(say_word(word));
    close_recording();
  }

  /// Adds a recording of noise alone, since features make noise as loud as speech when no word is near.
  void add_empty() {
    open_recording();
    add_voice({}, 1);
    const u32 first = now();
    pause(2 * frames_per_lull);
    mark_lulls(first);
    close_recording();
  }

  void add_scene(std::span<const Member> members) {
    const std::size_t first_sound = landmarks_.sounds.size();
    open_recording();
    add_voice({}, 1);
    pause(10);
    for (const Member& member : members) {
      const float share = draws_.unit();
      pause(static_cast<u32>(60 * share * std::sqrt(share)));
      landmarks_.sounds.push_back(member.is_decoy ? say_decoy(member.word) : say_word(member.word));
    }
    pause(5 + draws_.below(35));
    label_sounds(first_sound);
    close_recording();
  }

  /// Each stretch between two ends of labels has a tempo of its own.
  void add_excerpt(const Span& whole, std::span<const Span> words) {
    std::vector<u32> cuts{whole.first, whole.end};
    for (const Span& word : words) cuts.insert(cuts.end(), {word.first, word.end});
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

    open_recording();
    add_voice(draw_speaker(1), peak_of(whole));
    std::vector<u32> staged_cuts{now()};
    auto word = words.begin();
    u32 spoken_until = 0;
    for (std::size_t cut = 0; cut + 1 < cuts.size(); ++cut) {
      say({cuts[cut], cuts[cut + 1]}, 0, 1);
      for (; word != words.end() && word->first == cuts[cut]; ++word)
        spoken_until = std::max(spoken_until, word->end);
      if (spoken_until <= cuts[cut]) mark_lulls(staged_cuts.back());
      staged_cuts.push_back(now());
    }

    const std::size_t first_sound = landmarks_.sounds.size();
    const auto moved = [&](u32 frame) {
      return staged_cuts[std::ranges::lower_bound(cuts, frame) - cuts.begin()];
    };
    for (const Span& each : words)
      landmarks_.sounds.push_back({moved(each.first), moved(each.end), each.word});
    label_sounds(first_sound);
    close_recording();
  }

  void add_background(double wanted) {
    std::vector<Span>& spans = script_.staged.spans;
    const auto count = static_cast<std::size_t>(std::ceil(wanted));
    const std::vector<Span> drawn =
        draw_background(script_.staged, landmarks_, count - std::min(count, decoys_.size()), draws_);
    spans.insert(spans.end(), decoys_.begin(), decoys_.end());
    spans.insert(spans.end(), drawn.begin(), drawn.end());
  }

  Span say_word(const Span& word) {
    const u32 first = now();
    add_voice(draw_speaker(1), peak_of(word));
    const float from = std::max(draws_.within(strength_ * most_crop), 0.0F);
    say(word, from, 1 - std::max(draws_.within(strength_ * most_crop), 0.0F));
    return {first, now(), word.word};
  }

  /// Stands in for other speech: the start of one word and the end of another, or a word backwards, with its
  /// formants out of place.
  Span say_decoy(const Span& head) {
    const u32 first = now();
    const Span& tail = words_[draws_.below(words_.size())];
    const Speaker speaker = draw_speaker(decoy_oddness);
    add_voice(speaker, peak_of(head));
    if (tail.word == head.word) {
      say(head, 1, 0);
    } else {
      say(head, 0, draws_.between(0.35F, 0.55F));
      add_voice(speaker, peak_of(tail));
      say(tail, draws_.between(0.35F, 0.55F), 1);
    }
    return {first, now()};
  }

  /// Adds at least one frame. `from` and `to` are shares of the source. The tempo drifts on the way.
  void say(const Span& source, double from, double to) {
    const double frames = source.end - source.first;
    const double stretch = host::exact_exp(draws_.within(strength_ * most_log_tempo));
    const auto count = static_cast<u32>(std::ceil(std::abs(to - from) * frames * stretch));
    const double early = draws_.within(strength_ * most_bend);
    const double outer = draws_.within(strength_ * most_bend);
    for (u32 frame = 0; frame < count; ++frame) {
      const double even = (frame + 0.5) / count;
      const double bent = even + even * (1 - even) * (early + outer * (1 - 2 * even));
      const double place = std::clamp((from + (to - from) * bent) * frames - 0.5, 0.0, frames - 1);
      // In steps of 1/256 frame, so that an unchanged tempo meets the recorded frames exactly.
      const auto steps = static_cast<u64>(std::floor(place * 256 + 0.5));
      add_cue(source.first + static_cast<u32>(steps / 256), static_cast<float>(steps % 256) / 256);
    }
  }

  void pause(u32 frames) {
    for (u32 frame = 0; frame < frames; ++frame) add_cue(CUE_PAUSE, 0);
  }

  void add_cue(u32 row, float between) {
    script_.cues.push_back(
        {row, between, narrow<u32>(script_.voices.size() - 1), draws_.below(script_.grains.rows())});
  }

  /// Marks the frames from `first` until now as free of words.
  void mark_lulls(u32 first) {
    for (u32 frame = first + draws_.below(frames_per_lull); frame < now(); frame += frames_per_lull)
      landmarks_.lulls.push_back(frame);
  }

  /// Labels the open recording's sounds, with jitter, since the spans of a scan are never exact either.
  void label_sounds(std::size_t first_sound) {
    for (Span span : std::span(landmarks_.sounds).subspan(first_sound)) {
      const u32 jitter = staging_.augment ? std::min(most_jitter, (span.end - span.first) / 4) : 0;
      span.first =
          std::max(span.first + draws_.below(2 * jitter + 1), script_.staged.starts.back() + jitter) - jitter;
      span.end = std::min(span.end + draws_.below(2 * jitter + 1) - jitter, now());
      (span.word == Span::background ? decoys_ : script_.staged.spans).push_back(span);
    }
  }

  Speaker draw_speaker(float oddness) {
    const PerBand places = palette_.places(draws_, strength_, oddness);
    return {places, palette_.channel(draws_, strength_)};
  }

  /// For the cues from now on, whose source has `peak` in its loudest frame.
  void add_voice(const Speaker& speaker, float peak) {
    const float gain = host::exact_log(Palette::peak) - host::exact_log(peak);
    host::Voice& voice = script_.voices.emplace_back();
    std::ranges::copy(speaker.places, voice.places);
    std::ranges::transform(speaker.gains, voice.gains, [&](float own) { return own + gain; });
    std::ranges::copy(noise_, voice.noise);
  }

  [[nodiscard]] float peak_of(const Span& source) const {
    double peak = 100 * FEATURE_SILENCE;
    for (u32 frame = source.first; frame < source.end; ++frame) {
      const std::span<const float> energies = bands_.frames.row(frame);
      peak = std::max(peak, std::accumulate(energies.begin(), energies.end(), 0.0));
    }
    return static_cast<float>(std::min<double>(peak, std::numeric_limits<float>::max()));
  }

  void open_recording() {
    noise_ = draws_.chance(strength_ * noisy_share) ? palette_.noise(draws_) : PerBand{};
  }
  void close_recording() { script_.staged.starts.push_back(now()); }
  [[nodiscard]] u32 now() const { return narrow<u32>(script_.cues.size()); }

  const Batch& bands_;
  Staging staging_;
  float strength_;
  Palette palette_;
  Draws draws_;
  std::vector<Span> words_;  // Of `bands_`, in order.
  std::vector<Member> company_;

  Script script_;
  PerBand noise_{};  // Of the open recording.
  Landmarks landmarks_;
  std::vector<Span> decoys_;
};

}  // namespace

Script write_script(const Batch& bands, const FeatureSettings& settings, const Staging& staging) {
  return Playwright(bands, settings, staging).write();
}

}  // namespace equirun::speech
