#include "lib/study/search.hpp"

#include <fmt/core.h>

#include <cmath>

#include "lib/compute/primitives/matrix/plan.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"
#include "lib/workloads/topics/device/geometry.hpp"

namespace equirun::bench {

namespace {

/// Less is not worth leaving the defaults for, and is within what a machine drifts.
constexpr double least_gain = 0.03;

/// Duels over several cases.
struct Round {
  void add(const Duel& duel) {
    log_ratios += std::log(duel.ratio);
    variances += duel.noise * duel.noise;
    ++count;
  }
  [[nodiscard]] double ratio() const { return std::exp(log_ratios / count); }
  [[nodiscard]] bool is_won() const {
    return ratio() < 1 - std::max(least_gain, std::sqrt(variances) / count);
  }

  double log_ratios = 0;
  double variances = 0;
  double count = 0;
};

TunedSettings with_value(TunedSettings settings, const Dial& dial, std::uint32_t value) {
  settings[std::string(dial.knob->name)] = value;
  return settings;
}

/// Nothing if the time runs out. The attempt gets a rejection if it does not hold.
std::optional<Round> confirm(const Dial& dial, const SearchRules& rules, const TunedSettings& settings,
                             Attempt& attempt) {
  Round again;
  for (const Size size : all_sizes) {
    for (const Case* each : dial.cases) {
      if (rules.out_of_time()) return std::nullopt;
      const Duel duel = rules.duel(*each, size, settings, with_value(settings, dial, attempt.value));
      attempt.rejection = duel.rejection;
      if (duel.ratio > 1 + std::max(least_gain, duel.noise))
        attempt.rejection =
            fmt::format("it slows {} {} by {:.0f}%", to_string(size), each->name, 100 * (duel.ratio - 1));
      if (!attempt.rejection.empty()) return again;
      if (size == rules.size) again.add(duel);
    }
    if (size == rules.size && !again.is_won()) {
      attempt.rejection = "it was no faster a second time";
      return again;
    }
  }
  return again;
}

}  // namespace

std::vector<Dial> dials_for(const Device& device) {
  const primitives::Tuning common = primitives::choose_tuning(device);
  const matrix::Tuning product = matrix::choose_tuning(device);
  const artmap::Tuning art = artmap::choose_tuning(device, ArtmapKernel::automatic);
  const topics::Tuning topic = topics::choose_tuning(kernel_target(device), device.info().max_group_size,
                                                     topics::Geometry({.topics = 64}));
  const std::size_t tile_rows =
      product.tiles.empty() ? 0 : std::ranges::max(product.tiles, {}, &matrix::Tile::rows).rows;

  std::vector<Dial> dials;
  const auto add = [&](const Knob& knob, std::size_t usual, const std::vector<std::string>& cases) {
    if (knob.shape == device.shape())
      dials.push_back({&knob, narrow<std::uint32_t>(usual), find_cases(cases)});
  };
  using namespace knobs;
  add(topic_bunch_bytes, topic_bunch_bytes.usual, {"lda-stream", "plsa"});
  add(topic_runs, topic.runs_per_core, {"lda-stream", "plsa"});
  add(topic_pairs, topic.pairs_at_once, {"lda-stream", "plsa"});
  add(topic_group, topic.group_size, {"lda", "plsa"});
  add(artmap_piece_mib, artmap_piece_mib.usual, {"artmap-predict"});
  add(artmap_group, art.group_size, {"artmap"});
  add(speech_slice_mib, speech_slice_mib.usual, {"speech"});
  add(spectra_group, common.spectra_group_size, {"speech-gradient"});
  add(matrix_block_kib, product.block_bytes >> 10, {"speech-gradient", "product"});
  add(matrix_strip_bytes, product.strip_bytes, {"speech-gradient", "product"});
  add(matrix_tile_rows, tile_rows, {"speech-gradient", "product"});
  add(sort_bucket_kib, common.sort_bucket_bytes >> 10, {"terms-sort", "sort"});
  add(sort_group, common.sort_group_size, {"terms-sort", "sort"});
  add(sort_item_bytes, common.sort_bytes_per_item, {"terms-sort", "sort"});
  add(tally_group, common.tally_group_size, {"terms-count", "top-k"});
  add(tally_groups, common.tally_groups_per_unit, {"terms-count", "top-k"});
  add(stretches, common.groups_per_unit, {"terms-sort", "sort", "scan"});
  add(primitive_groups, common.groups_per_unit, {"terms-sort", "scan"});
  add(primitive_group, common.group_size, {"terms-sort", "speech-gradient", "scan", "top-k"});
  return dials;
}

DialOutcome turn_dial(const Dial& dial, const SearchRules& rules, TunedSettings& settings) {
  DialOutcome outcome;
  std::vector<Attempt> attempts;
  for (const std::uint32_t value : dial.knob->values()) {
    if (value != dial.usual) attempts.push_back({value});
  }
  // Case by case, so that the holder is set up once for each.
  std::vector<Round> rounds(attempts.size());
  for (const Case* each : dial.cases) {
    for (std::size_t at = 0; at < attempts.size(); ++at) {
      if (!attempts[at].rejection.empty()) continue;
      if (rules.out_of_time()) return outcome;
      const Duel duel =
          rules.duel(*each, rules.size, settings, with_value(settings, dial, attempts[at].value));
      rounds[at].add(duel);
      attempts[at].ratio = rounds[at].ratio();
      attempts[at].rejection = duel.rejection;
    }
  }

  outcome.attempts = attempts;
  Attempt* best = nullptr;
  for (std::size_t at = 0; at < attempts.size(); ++at) {
    Attempt& attempt = outcome.attempts[at];
    if (attempt.rejection.empty() && rounds[at].is_won() && (best == nullptr || attempt.ratio < best->ratio))
      best = &attempt;
  }
  if (best != nullptr) {
    const std::optional<Round> again = confirm(dial, rules, settings, *best);
    if (!again) return outcome;
    if (best->rejection.empty()) {
      outcome.chosen = {best->value, again->ratio()};
      settings = with_value(settings, dial, best->value);
    }
  }
  outcome.finished = true;
  return outcome;
}

}  // namespace equirun::bench
