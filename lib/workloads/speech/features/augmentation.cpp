#include "lib/workloads/speech/features/augmentation.hpp"

#include <numeric>

namespace equirun::speech {

namespace {

constexpr u64 first_plan_stream = u64{1} << 59;

// Probabilities, for each recording, clip or word.
constexpr float noisy_share = 0.7F;
constexpr float isolated_share = 0.3F;
constexpr float cut_up_share = 0.25F;
constexpr float distractor_share = 0.15F;
constexpr float noise_only_share = 0.015F;

constexpr float most_log_tempo = 0.2F;
constexpr float most_bend = 0.5F;
constexpr float most_crop = 0.12F;
constexpr u32 most_jitter = 4;
constexpr float distractor_distortion = 4;
constexpr u32 frames_per_gap_anchor = 50;

/// Plans new recordings of three kinds: an isolated clip, as `predict` sees it; a scene of clips and distractors
/// with pauses between them, as `detect` sees them; and an excerpt with its own context.
class Planner {
 public:
  Planner(const Batch& bands, const FeatureSettings& settings, const AugmentationOptions& options)
      : bands_(bands),
        options_(options),
        strength_(options.augment ? 1 : 0),
        augmenter_(settings),
        random_(options.seed, first_plan_stream + options.batch),
        words_(bands.spans) {
    std::erase_if(words_, [](const Span& span) { return span.word == Span::background; });
    std::ranges::stable_sort(words_, {}, &Span::first);
    plan_.noise_factors = Augmenter::noise_factors(random_);
    plan_.recipes.reserve(2 * bands.frames.rows());
  }

  AugmentationPlan plan() && {
    const std::size_t recordings = bands_.starts.size() - 1;
    auto next = words_.begin();
    for (std::size_t recording = 0; recording < recordings; ++recording) {
      const Span whole{bands_.starts[recording], bands_.starts[recording + 1]};
      const auto first = next;
      next = std::ranges::lower_bound(next, words_.end(), whole.end, {}, &Span::first);
      if (whole.first < whole.end) assign(whole, {first, next});
    }
    for (std::span<const SceneItem> waiting = scene_items_; !waiting.empty();) {
      std::size_t count = 1;
      while (count < waiting.size() && random_.chance(0.75F)) ++count;
      add_scene(waiting.first(count));
      waiting = waiting.subspan(count);
    }
    add_background(static_cast<double>(std::max(words_.size(), recordings)) * options_.background);
    return std::move(plan_);
  }

 private:
  struct Speaker {
    PerBand warp;
    PerBand gains;
  };

  /// A word that is to go into a scene, or a distractor that begins like it.
  struct SceneItem {
    Span word;
    bool is_distractor = false;
  };

  /// Chooses whether a recording stays an excerpt, or its words are cut out as isolated clips or for scenes.
  void assign(const Span& whole, std::span<const Span> words) {
    const bool is_clip = words.size() == 1 && words[0].first == whole.first && words[0].end == whole.end;
    const bool as_clips = is_clip || (!words.empty() && random_.chance(strength_ * cut_up_share));
    if (!as_clips) add_excerpt(whole, words);
    const bool has_scenes = options_.augment || options_.background > 0;
    const auto extras = static_cast<float>(std::min(options_.background, 1.0));
    for (const Span& word : words) {
      if (as_clips && has_scenes && !random_.chance(isolated_share)) {
        scene_items_.push_back({word});
      } else if (as_clips) {
        add_isolated(word);
      }
      if (random_.chance(extras * distractor_share)) scene_items_.push_back({word, true});
      if (random_.chance(extras * noise_only_share)) add_noise_only();
    }
  }

  void add_isolated(const Span& word) {
    open_recording();
    plan_.layout.spans.push_back(append_word(word));
    close_recording();
  }

  /// Adds a recording of noise alone. The features normalise such noise to the level of speech, so it must be learnt.
  void add_noise_only() {
    open_recording();
    add_effects({}, 1);
    const u32 first = now();
    pause(2 * frames_per_gap_anchor);
    mark_gaps(first);
    close_recording();
  }

  void add_scene(std::span<const SceneItem> items) {
    const std::size_t first_sound = anchors_.sounds.size();
    open_recording();
    add_effects({}, 1);
    pause(10);
    for (const SceneItem& item : items) {
      const float share = random_.uniform();
      pause(static_cast<u32>(60 * share * std::sqrt(share)));
      anchors_.sounds.push_back(item.is_distractor ? append_distractor(item.word) : append_word(item.word));
    }
    pause(5 + random_.below(35));
    label_sounds(first_sound);
    close_recording();
  }

  /// Each piece between two label boundaries gets its own tempo.
  void add_excerpt(const Span& whole, std::span<const Span> words) {
    std::vector<u32> cuts{whole.first, whole.end};
    for (const Span& word : words) cuts.insert(cuts.end(), {word.first, word.end});
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

    open_recording();
    add_effects(draw_speaker(1), peak_of(whole));
    std::vector<u32> new_cuts{now()};
    auto word = words.begin();
    u32 spoken_until = 0;
    for (std::size_t cut = 0; cut + 1 < cuts.size(); ++cut) {
      append({cuts[cut], cuts[cut + 1]}, 0, 1);
      for (; word != words.end() && word->first == cuts[cut]; ++word)
        spoken_until = std::max(spoken_until, word->end);
      if (spoken_until <= cuts[cut]) mark_gaps(new_cuts.back());
      new_cuts.push_back(now());
    }

    const std::size_t first_sound = anchors_.sounds.size();
    const auto moved = [&](u32 frame) {
      return new_cuts[std::ranges::lower_bound(cuts, frame) - cuts.begin()];
    };
    for (const Span& each : words) anchors_.sounds.push_back({moved(each.first), moved(each.end), each.word});
    label_sounds(first_sound);
    close_recording();
  }

  void add_background(double wanted) {
    std::vector<Span>& spans = plan_.layout.spans;
    const auto count = static_cast<std::size_t>(std::ceil(wanted));
    const std::vector<Span> drawn =
        draw_background(plan_.layout, anchors_, count - std::min(count, distractors_.size()), random_);
    spans.insert(spans.end(), distractors_.begin(), distractors_.end());
    spans.insert(spans.end(), drawn.begin(), drawn.end());
  }

  Span append_word(const Span& word) {
    const u32 first = now();
    add_effects(draw_speaker(1), peak_of(word));
    const float from = std::max(random_.within(strength_ * most_crop), 0.0F);
    append(word, from, 1 - std::max(random_.within(strength_ * most_crop), 0.0F));
    return {first, now(), word.word};
  }

  /// A distractor imitates other speech: the start of one word and the end of another, or a word backwards, with
  /// distorted formants.
  Span append_distractor(const Span& head) {
    const u32 first = now();
    const Span& tail = words_[random_.below(words_.size())];
    const Speaker speaker = draw_speaker(distractor_distortion);
    add_effects(speaker, peak_of(head));
    if (tail.word == head.word) {
      append(head, 1, 0);
    } else {
      append(head, 0, random_.between(0.35F, 0.55F));
      add_effects(speaker, peak_of(tail));
      append(tail, random_.between(0.35F, 0.55F), 1);
    }
    return {first, now()};
  }

  /// Appends part of `source`, time-warped, as at least one frame. `from` and `to` are fractions of its length.
  void append(const Span& source, double from, double to) {
    const double frames = source.end - source.first;
    const double stretch = host::exact_exp(random_.within(strength_ * most_log_tempo));
    const auto count = static_cast<u32>(std::ceil(std::abs(to - from) * frames * stretch));
    const double early = random_.within(strength_ * most_bend);
    const double outer = random_.within(strength_ * most_bend);
    for (u32 frame = 0; frame < count; ++frame) {
      const double even = (frame + 0.5) / count;
      const double bent = even + even * (1 - even) * (early + outer * (1 - 2 * even));
      const double place = std::clamp((from + (to - from) * bent) * frames - 0.5, 0.0, frames - 1);
      // In steps of 1/256 frame, so that an unchanged tempo meets the recorded frames exactly.
      const auto steps = static_cast<u64>(std::floor(place * 256 + 0.5));
      add_frame(source.first + static_cast<u32>(steps / 256), static_cast<float>(steps % 256) / 256);
    }
  }

  void pause(u32 frames) {
    for (u32 frame = 0; frame < frames; ++frame) add_frame(PAUSE_ROW, 0);
  }

  void add_frame(u32 row, float between) {
    plan_.recipes.push_back(
        {row, between, narrow<u32>(plan_.effects.size() - 1), random_.below(plan_.noise_factors.rows())});
  }

  /// Marks the frames from `first` until now as free of words.
  void mark_gaps(u32 first) {
    for (u32 frame = first + random_.below(frames_per_gap_anchor); frame < now();
         frame += frames_per_gap_anchor)
      anchors_.gaps.push_back(frame);
  }

  /// Labels the open recording's sounds. The ends get jitter, since the spans that `detect` tries are never exact.
  void label_sounds(std::size_t first_sound) {
    for (Span span : std::span(anchors_.sounds).subspan(first_sound)) {
      const u32 jitter = options_.augment ? std::min(most_jitter, (span.end - span.first) / 4) : 0;
      span.first =
          std::max(span.first + random_.below(2 * jitter + 1), plan_.layout.starts.back() + jitter) - jitter;
      span.end = std::min(span.end + random_.below(2 * jitter + 1) - jitter, now());
      (span.word == Span::background ? distractors_ : plan_.layout.spans).push_back(span);
    }
  }

  Speaker draw_speaker(float distortion) {
    const PerBand warp = augmenter_.warp(random_, strength_, distortion);
    return {warp, augmenter_.channel(random_, strength_)};
  }

  /// Sets the effects for the frames that follow. `peak` is the energy in the loudest frame of their source.
  void add_effects(const Speaker& speaker, float peak) {
    const float gain = host::exact_log(Augmenter::peak) - host::exact_log(peak);
    host::BandEffects& effect = plan_.effects.emplace_back();
    std::ranges::copy(speaker.warp, effect.warp);
    std::ranges::transform(speaker.gains, effect.gains, [&](float own) { return own + gain; });
    std::ranges::copy(noise_, effect.noise);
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
    noise_ = random_.chance(strength_ * noisy_share) ? augmenter_.noise(random_) : PerBand{};
  }
  void close_recording() { plan_.layout.starts.push_back(now()); }
  [[nodiscard]] u32 now() const { return narrow<u32>(plan_.recipes.size()); }

  const Batch& bands_;
  AugmentationOptions options_;
  float strength_;
  Augmenter augmenter_;
  RandomStream random_;
  std::vector<Span> words_;  // Of `bands_`, in order.
  std::vector<SceneItem> scene_items_;

  AugmentationPlan plan_;
  PerBand noise_{};  // Of the open recording.
  Anchors anchors_;
  std::vector<Span> distractors_;
};

}  // namespace

AugmentationPlan plan_augmentation(const Batch& bands, const FeatureSettings& settings,
                                   const AugmentationOptions& options) {
  return Planner(bands, settings, options).plan();
}

Batch Featurizer::plain(Batch bands) {
  bands.frames = cepstra({bands.frames, bands});
  return bands;
}

Batch Featurizer::augmented(const Batch& bands, const FeatureSettings& settings,
                            const AugmentationOptions& options) {
  AugmentationPlan plan = plan_augmentation(bands, settings, options);
  plan.layout.frames = cepstra({bands.frames, plan.layout, &plan});
  return std::move(plan.layout);
}

}  // namespace equirun::speech
