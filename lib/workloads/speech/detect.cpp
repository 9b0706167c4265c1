#include <array>

#include "lib/base/arithmetic.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/option_builder.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/sweep.hpp"

namespace equirun {

namespace speech {

namespace {

/// Hits with a score of 0.5 or more always help to place a word, so that a higher threshold only leaves words out.
float least_logit_for(double threshold) {
  const auto odds = static_cast<float>(threshold < 0.5 ? threshold / (1 - threshold) : 1);
  return host::exact_log(odds) - 1e-3F;
}

/// Takes a recording's frames as they come, and scans each piece once the frames around it are there.
class Scanner {
 public:
  Scanner(SpeechEngine& engine, const SpeechModel& model, double threshold, u32 piece_frames)
      : engine_(engine),
        settings_(model.features),
        topology_(checked_topology(model)),
        weights_(joined_weights(model)),
        sweep_(model),
        least_logit_(least_logit_for(threshold)),
        // Multiples of the stride and of a cell, so that both fall where they would in the whole recording.
        margin_(narrow<u32>(round_up(topology_.context + Featurizer::reach, grain()))),
        piece_(narrow<u32>(round_up(piece_frames, grain()))) {}

  void add(std::span<const float> energies) {
    held_.insert(held_.end(), energies.begin(), energies.end());
    while (frames_held() >= frames_wanted()) scan(frames_wanted(), lead() + piece_);
  }

  std::vector<Hit> finish() {
    if (frames_held() > lead()) scan(frames_held(), frames_held());
    return suppression_.finish();
  }

 private:
  static constexpr std::size_t bands = FeatureSettings::bands;

  [[nodiscard]] std::size_t grain() const { return std::size_t{topology_.stride} * Sweep::cell; }
  [[nodiscard]] u32 frames_held() const { return narrow<u32>(held_.size() / bands); }
  [[nodiscard]] u32 lead() const { return narrow<u32>(next_start_ - first_held_); }
  [[nodiscard]] u32 frames_wanted() const { return lead() + piece_ + sweep_.reach() + margin_; }

  void scan(u32 frames, u32 end_of_starts) {
    stop_together(engine_);
    const std::span<const float> energies = std::span(held_).first(frames * bands);
    Batch piece = engine_.internals().features->plain(
        {Matrix(frames, bands, std::vector(energies.begin(), energies.end())), {0, frames}}, settings_);
    const auto logits_of = [&](std::vector<Span> spans) {
      piece.spans = std::move(spans);
      return engine_.internals().networks->logits(topology_, weights_, piece);
    };
    for (const Hit& hit : sweep_.hits({lead(), end_of_starts}, frames, least_logit_, logits_of))
      suppression_.add({first_held_ + hit.first, first_held_ + hit.end, hit.logit, hit.word});
    next_start_ = first_held_ + end_of_starts;
    const u32 dropped = lead() - std::min(lead(), margin_);
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(dropped * bands));
    first_held_ += dropped;
  }

  SpeechEngine& engine_;
  FeatureSettings settings_;
  Topology topology_;
  std::vector<float> weights_;
  Sweep sweep_;
  float least_logit_;
  u32 margin_;
  u32 piece_;

  std::vector<float> held_;
  u64 first_held_ = 0;
  u64 next_start_ = 0;
  Suppression suppression_;
};

double compile_seconds_of(const Context& context) {
  Device* const device = context.team() != nullptr ? &context.team()->devices().front() : context.device();
  return device != nullptr ? device->usage().build_seconds : 0;
}

}  // namespace

Detections detect_in_pieces(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                            const DetectOptions& options, u32 piece_frames) {
  validate_ranges(options);
  const Context& context = engine.context();
  // Only a rank on its own may stop while it reads, which matters if it waits for a pipe.
  const StopScope stoppable(context.ranks().count() == 1 ? context.stop : std::stop_token());
  const Stopwatch stopwatch;
  const double compiled_before = compile_seconds_of(context);
  Scanner scanner(engine, model, options.threshold, piece_frames);
  Detections detections{.threshold = options.threshold};
  const auto take = [&](const audio::BandPiece& piece) {
    scanner.add(piece.energies);
    const std::size_t frames = piece.energies.size() / FeatureSettings::bands;
    detections.seconds =
        piece.last ? piece.seconds
                   : detections.seconds + static_cast<double>(frames) / FeatureSettings::frames_per_second;
    report_progress(context, {"second", static_cast<u64>(detections.seconds)});
  };
  engine.internals().bands->read({&recording, 1}, model.features, take, context.warn);

  const auto seconds = [&](u64 frame) {
    return std::min(static_cast<double>(frame) / FeatureSettings::frames_per_second, detections.seconds);
  };
  // A soft onset is lost in any noise, so words are found to start late, and hardly ever early.
  constexpr u64 lead_in = 3;
  for (const Hit& hit : scanner.finish()) {
    if (probability_of(hit.logit) < static_cast<float>(options.threshold)) continue;
    detections.found.push_back({hit.word, seconds(hit.first - std::min(hit.first, lead_in)), seconds(hit.end),
                                probability_of(hit.logit)});
  }
  detections.scan_seconds = stopwatch.seconds() - (compile_seconds_of(context) - compiled_before);
  return detections;
}

}  // namespace speech

std::string Detections::digest() const {
  Digest digest;
  for (const Detection& each : found)
    digest.add_values(
        std::array<double, 4>{static_cast<double>(each.word), each.start, each.end, each.score});
  return digest.text();
}

Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                        const DetectOptions& options) {
  // The logits of a piece take some tens of MB at most.
  const std::size_t frames = std::clamp<std::size_t>((1 << 22) / (model.words.size() + 1), 256, 1 << 16);
  return speech::detect_in_pieces(engine, model, recording, options, narrow<std::uint32_t>(frames));
}

Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const std::string& path,
                        const DetectOptions& options) {
  return detect_words(engine, model, Recording{path}, options);
}

}  // namespace equirun
