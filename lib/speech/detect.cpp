#include "lib/speech/detect.hpp"

#include <array>

#include "lib/speech/suppression.hpp"
#include "lib/support/arithmetic.hpp"
#include "lib/support/digest.hpp"
#include "lib/support/require.hpp"

namespace equirun {

namespace speech {

namespace {

/// Takes a recording's frames as they come, and scans each piece once the frames around it are there.
class Scanner {
 public:
  Scanner(Engine& engine, const SpeechModel& model, double threshold, u32 piece_frames)
      : engine_(engine),
        settings_(model.features),
        topology_(checked_topology(model)),
        weights_(joined_weights(model)),
        sweep_(sweep_for(model)),
        threshold_(threshold),
        // Whole runs and steps, so that they fall where they would in the whole recording.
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

  [[nodiscard]] std::size_t grain() const { return std::size_t{topology_.stride} * Sweep::step; }
  [[nodiscard]] u32 frames_held() const { return narrow<u32>(held_.size() / bands); }
  [[nodiscard]] u32 lead() const { return narrow<u32>(next_start_ - first_held_); }
  [[nodiscard]] u32 frames_wanted() const { return lead() + piece_ + sweep_.lengths.back() + margin_; }

  void scan(u32 frames, u32 end_of_starts) {
    const std::span<const float> energies = std::span(held_).first(frames * bands);
    Batch piece{Matrix(frames, bands, {energies.begin(), energies.end()}), {0, frames}};
    sweep_.starts = {lead(), end_of_starts};
    u64 first = next_start_;
    for (const Candidate& best : engine_.networks->scan(
             topology_, weights_, engine_.features->plain(std::move(piece), settings_), sweep_)) {
      if (std::isfinite(best.logit) && probability_of(best.logit) >= threshold_)
        suppression_.add({first, first + sweep_.lengths[best.length], best.logit, best.word});
      first += Sweep::step;
    }
    next_start_ += sweep_.starts.size();
    const u32 dropped = lead() - std::min(lead(), margin_);
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(dropped * bands));
    first_held_ += dropped;
  }

  Engine& engine_;
  FeatureSettings settings_;
  Topology topology_;
  std::vector<float> weights_;
  Sweep sweep_;
  double threshold_;
  u32 margin_;
  u32 piece_;

  std::vector<float> held_;
  u64 first_held_ = 0;
  u64 next_start_ = 0;
  Suppression suppression_;
};

}  // namespace

Sweep sweep_for(const SpeechModel& model) {
  // Each length is an eighth more than the last, so one of them lies within 6% of any word's.
  Sweep sweep{.lengths = {std::ranges::min(model.shortest)}};
  for (const u32 longest = std::ranges::max(model.longest); sweep.lengths.back() < longest;)
    sweep.lengths.push_back(sweep.lengths.back() + std::max(sweep.lengths.back() / 8, Sweep::step));
  const auto index_of = [&](auto place) { return static_cast<u32>(place - sweep.lengths.begin()); };
  for (std::size_t word = 0; word < model.words.size(); ++word) {
    sweep.words.push_back({index_of(std::ranges::upper_bound(sweep.lengths, model.shortest[word])) - 1,
                           index_of(std::ranges::lower_bound(sweep.lengths, model.longest[word])) + 1});
  }
  return sweep;
}

Detections detect_in_pieces(SpeechEngine& engine, const SpeechModel& model, const std::string& path,
                            const DetectOptions& options, u32 piece_frames) {
  require(options.threshold >= 0 && options.threshold <= 1, "the threshold must be from 0 to 1, not {}",
          options.threshold);
  Scanner scanner(engine.internals(), model, options.threshold, piece_frames);
  Detections detections;
  const auto take = [&](const audio::BandPiece& piece) {
    scanner.add(piece.energies);
    const std::size_t frames = piece.energies.size() / FeatureSettings::bands;
    detections.seconds =
        piece.last ? piece.seconds
                   : detections.seconds + static_cast<double>(frames) / FeatureSettings::frames_per_second;
    if (engine.reading) engine.reading(detections.seconds, 0);
  };
  engine.internals().bands->read({&path, 1}, model.features, take, engine.warn);

  const auto seconds = [&](u64 frame) {
    return std::min(static_cast<double>(frame) / FeatureSettings::frames_per_second, detections.seconds);
  };
  for (const Hit& hit : scanner.finish())
    detections.found.push_back({hit.word, seconds(hit.first), seconds(hit.end), probability_of(hit.logit)});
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

Detections detect_words(SpeechEngine& engine, const SpeechModel& model, const std::string& path,
                        const DetectOptions& options) {
  return speech::detect_in_pieces(engine, model, path, options, 1 << 16);
}

}  // namespace equirun
