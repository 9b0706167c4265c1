#include <array>
#include <map>

#include "lib/base/arithmetic.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/option_builder.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/workloads/speech/engine.hpp"
#include "lib/workloads/speech/search.hpp"

namespace equirun {

namespace speech {

namespace {

u64 overlap(const Hit& a, const Hit& b) {
  const u64 first = std::max(a.first, b.first);
  return std::max(std::min(a.end, b.end), first) - first;
}

/// Neighbouring words may share a quarter of the shorter one, since their ends are found only roughly.
bool conflict(const Hit& a, const Hit& b) {
  return 4 * overlap(a, b) > std::min(a.size(), b.size());
}

/// Box voting: moves a hit's ends to the mean of the same word's hits that mostly overlap it, weighted by their odds.
Hit centred(Hit best, std::span<const Hit> by_start) {
  double total = 0;
  double first = 0;
  double end = 0;
  for (auto hit = std::ranges::lower_bound(by_start, best.first - std::min(best.first, best.size()), {},
                                           &Hit::first);
       hit != by_start.end() && hit->first < best.end; ++hit) {
    if (hit->word != best.word || 3 * overlap(*hit, best) <= hit->size() + best.size()) continue;
    const double weight = host::exact_exp(std::min(hit->logit - best.logit, 0.0F));
    total += weight;
    first += weight * static_cast<double>(hit->first);
    end += weight * static_cast<double>(hit->end);
  }
  best.first = static_cast<u64>(std::round(first / total));
  best.end = static_cast<u64>(std::round(end / total));
  return best;
}

/// Hits that score 0.5 or more always vote on a word's ends, so raising the threshold removes words but moves none.
float least_logit_for(double threshold) {
  const auto odds = static_cast<float>(threshold < 0.5 ? threshold / (1 - threshold) : 1);
  return host::exact_log(odds) - 1e-3F;
}

/// Takes a recording's frames as they come, and scans each piece once the frames around it are there.
class Scanner {
 public:
  Scanner(SpeechEngine& engine, const SpeechModel& model, double threshold, u32 piece_frames)
      : engine_(engine),
        topology_(checked_topology(model)),
        weights_(joined_weights(model)),
        search_(model),
        least_logit_(least_logit_for(threshold)),
        // Rounded so that pooling and the cells stay aligned as they are in the whole recording.
        margin_(narrow<u32>(round_up(topology_.context + Featurizer::reach, alignment()))),
        piece_(narrow<u32>(round_up(piece_frames, alignment()))) {}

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

  [[nodiscard]] std::size_t alignment() const { return std::size_t{topology_.stride} * SpanSearch::cell; }
  [[nodiscard]] u32 frames_held() const { return narrow<u32>(held_.size() / bands); }
  [[nodiscard]] u32 lead() const { return narrow<u32>(next_start_ - first_held_); }
  [[nodiscard]] u32 frames_wanted() const { return lead() + piece_ + search_.reach() + margin_; }

  void scan(u32 frames, u32 end_of_starts) {
    stop_together(engine_);
    const std::span<const float> energies = std::span(held_).first(frames * bands);
    Batch piece = engine_.internals().features->plain(
        {Matrix(frames, bands, std::vector(energies.begin(), energies.end())), {0, frames}});
    const auto logits_of = [&](std::vector<Span> spans) {
      piece.spans = std::move(spans);
      return engine_.internals().networks->logits(topology_, weights_, piece);
    };
    for (const Hit& hit : search_.hits({lead(), end_of_starts}, frames, least_logit_, logits_of))
      suppression_.add({first_held_ + hit.first, first_held_ + hit.end, hit.logit, hit.word});
    next_start_ = first_held_ + end_of_starts;
    const u32 dropped = lead() - std::min(lead(), margin_);
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(dropped * bands));
    first_held_ += dropped;
  }

  SpeechEngine& engine_;
  Topology topology_;
  std::vector<float> weights_;
  SpanSearch search_;
  float least_logit_;
  u32 margin_;
  u32 piece_;

  std::vector<float> held_;
  u64 first_held_ = 0;
  u64 next_start_ = 0;
  Suppression suppression_;
};

}  // namespace

SpanSearch::SpanSearch(const SpeechModel& model) : lengths_{std::ranges::min(model.shortest)} {
  // Each length is an eighth more than the last, so one of them lies within 6% of any word's.
  for (const u32 longest = std::ranges::max(model.longest); lengths_.back() < longest;)
    lengths_.push_back(lengths_.back() + std::max(lengths_.back() / 8, step));
  words_.reserve(model.words.size());
  for (std::size_t word = 0; word < model.words.size(); ++word)
    words_.push_back({index_of(model.shortest[word] + 1) - 1, index_of(model.longest[word]) + 1});
}

u32 SpanSearch::index_of(u64 length) const {
  return static_cast<u32>(std::ranges::lower_bound(lengths_, length) - lengths_.begin());
}

std::vector<Hit> SpanSearch::best_by_start(std::span<const Span> spans, const Matrix& logits,
                                           u32 slack) const {
  std::vector<Hit> best;
  for (std::size_t row = 0; row < spans.size(); ++row) {
    const Span& span = spans[row];
    if (row == 0 || span.first != spans[row - 1].first) best.push_back({span.first, span.end});
    const u32 length = index_of(span.end - span.first);
    const std::span<const float> each = logits.row(row);
    for (u32 word = 0; word < each.size(); ++word) {
      if (each[word] > best.back().logit && length + slack >= words_[word].first &&
          length < words_[word].end + slack)
        best.back() = {span.first, span.end, each[word], word};
    }
  }
  return best;
}

std::vector<Hit> SpanSearch::hits(Range starts, u32 frames, float least_logit,
                                  const std::function<Matrix(std::vector<Span>)>& logits_of) const {
  constexpr float most_gain = 5;  // The most that the fine pass is expected to add to a logit.
  const auto count = static_cast<u32>(lengths_.size());
  std::vector<Span> spans;
  // A span is cut off at the recording's end, so that a word which ends there is found too.
  const auto add = [&](u32 first, Range indices, u32 every) {
    for (u32 index = indices.first; index < std::min(indices.end, count); index += every) {
      if (first + lengths_.front() > frames) return;
      spans.push_back({first, std::min(first + lengths_[index], frames)});
      if (spans.back().end == frames) return;
    }
  };

  for (u32 first = starts.first; first < starts.end; first += cell) add(first + step, {0, count}, 2);
  const std::vector<Hit> coarse = best_by_start(spans, logits_of(spans), 1);
  spans.clear();
  for (const Hit& hit : coarse) {
    if (hit.logit < least_logit - most_gain) continue;
    const u32 index = index_of(hit.size());
    const auto middle = static_cast<u32>(hit.first);
    for (const u32 first : {middle - step, middle, middle + step})
      add(first, {std::max(index, 1U) - 1, index + 2}, 1);
  }
  std::vector<Hit> found = best_by_start(spans, logits_of(spans), 0);
  std::erase_if(found, [&](const Hit& hit) { return std::isinf(hit.logit) || hit.logit < least_logit; });
  return found;
}

void Suppression::add(const Hit& hit) {
  constexpr std::size_t longest_chain = 1 << 20;
  if (hit.first >= open_end_ || open_.size() == longest_chain) settle();
  open_.push_back(hit);
  open_end_ = std::max(open_end_, hit.end);
}

void Suppression::settle() {
  std::vector<Hit> by_logit = open_;
  std::ranges::stable_sort(by_logit, std::greater{}, &Hit::logit);
  // No kept hit contains another, so it is enough to test the two neighbours.
  std::map<u64, Hit> best;
  for (const Hit& hit : by_logit) {
    const auto after = best.lower_bound(hit.first);
    if (after != best.end() && conflict(hit, after->second)) continue;
    if (after != best.begin() && conflict(hit, std::prev(after)->second)) continue;
    best.emplace_hint(after, hit.first, hit);
  }
  for (const auto& [first, hit] : best) kept_.push_back(centred(hit, open_));
  open_.clear();
}

std::vector<Hit> Suppression::finish() {
  settle();
  std::ranges::stable_sort(kept_, {}, &Hit::first);
  return std::move(kept_);
}

Detections detect_in_pieces(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                            const DetectOptions& options, u32 piece_frames) {
  validate_ranges(options);
  const Context& context = engine.context();
  // A single rank may also stop during a read, which matters while it waits for a pipe.
  const StopScope stoppable(context.ranks().count() == 1 ? context.stop : std::stop_token());
  const Stopwatch stopwatch;
  Device* const device = engine.internals().device;
  const auto compile_seconds = [&] { return device != nullptr ? device->usage().build_seconds : 0; };
  const double compiled_before = compile_seconds();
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
  // Noise masks a soft onset, so detections tend to start late.
  constexpr u64 lead_in = 3;
  for (const Hit& hit : scanner.finish()) {
    if (probability_of(hit.logit) < static_cast<float>(options.threshold)) continue;
    detections.found.push_back({hit.word, seconds(hit.first - std::min(hit.first, lead_in)), seconds(hit.end),
                                probability_of(hit.logit)});
  }
  detections.scan_seconds = stopwatch.seconds() - (compile_seconds() - compiled_before);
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
