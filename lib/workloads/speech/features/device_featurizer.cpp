// Runs kernels_cl/speech/features.cl over a batch in pieces, each with a halo of Featurizer::reach frames.
#include "lib/workloads/speech/features/device_featurizer.hpp"

namespace equirun::speech {

namespace {

using host::BandEffects;
using host::CepstrumTables;
using host::FrameRecipe;
using host::Neighbours;

CepstrumTables cepstrum_tables() {
  CepstrumTables tables{};
  for (u32 band = 0; band < FEATURE_BANDS; ++band) {
    tables.weights[band] = static_cast<float>(band_weight(band));
    for (u32 k = 0; k < FEATURE_COEFFICIENTS; ++k) {
      tables.cosines[band][k] =
          static_cast<float>(coefficient_scale(k) * audio::cos_pi(k * (band + 0.5) / FEATURE_BANDS));
    }
  }
  for (u32 distance = 0; distance <= FEATURE_REACH; ++distance) {
    tables.decay[FEATURE_REACH - distance] = tables.decay[FEATURE_REACH + distance] =
        host::exact_exp(-decay_decibels * log_per_decibel * static_cast<float>(distance));
  }
  return tables;
}

/// A range of recipes, with only the recorded rows and effects that they use, and renumbered to match.
struct RecipeWindow {
  void fill(const Matrix& recorded, const AugmentationPlan& plan, u32 first, u32 count) {
    recipes.assign(plan.recipes.begin() + first, plan.recipes.begin() + first + count);
    const u32 first_effect = recipes.front().effect;
    effects = std::span(plan.effects).subspan(first_effect, recipes.back().effect + 1 - first_effect);
    rows.clear();
    u32 run_first = 0;  // The rows at the end of `rows` are the recorded ones from here up to run_end.
    u32 run_end = 0;
    for (FrameRecipe& recipe : recipes) {
      recipe.effect -= first_effect;
      if (recipe.row == PAUSE_ROW) continue;
      if (recipe.row < run_first || recipe.row > run_end) run_first = run_end = recipe.row;
      for (; run_end < recipe.row + (recipe.between > 0 ? 2 : 1); ++run_end)
        rows.insert(rows.end(), recorded.row(run_end).begin(), recorded.row(run_end).end());
      recipe.row = narrow<u32>(rows.size() / FEATURE_BANDS) - (run_end - recipe.row);
    }
  }

  std::vector<FrameRecipe> recipes;
  std::vector<float> rows;
  std::span<const BandEffects> effects;
};

/// For each of `count` frames, the neighbours in its recording that set its level, counted from the frame `origin`.
std::vector<Neighbours> neighbours_of(const Batch& layout, u32 first, u32 count, u32 origin) {
  constexpr u32 reach = Featurizer::reach;
  std::vector<Neighbours> all(count);
  std::size_t recording = layout.recording_of(first);
  for (u32 frame = first; frame < first + count; ++frame) {
    while (frame >= layout.starts[recording + 1]) ++recording;
    all[frame - first] = {frame - std::min(frame - layout.starts[recording], reach) - origin,
                          std::min(frame + reach + 1, layout.starts[recording + 1]) - origin};
  }
  return all;
}

template <class T>
In<T> send(Device& device, std::span<const T> values, primitives::Scratch& memory) {
  const View<T> view = memory.get<T>(device, values.size());
  device.write(view, values);
  return view;
}

}  // namespace

DeviceFeaturizer::DeviceFeaturizer(Device& device)
    : device_(device),
      launcher_(device, primitives::choose_tuning(device)),
      file_(features_file(launcher_.tuning)) {}

Matrix DeviceFeaturizer::cepstra(const FeatureInput& input) {
  Matrix result(input.frames(), FEATURE_COEFFICIENTS);
  fill_cepstra(input, {0, input.frames()}, result);
  return result;
}

void DeviceFeaturizer::fill_cepstra(const FeatureInput& input, Range some, Matrix& result) {
  if (some.size() != 0) device_.within_free_memory([&] { try_cepstra(input, some, result); });
}

void DeviceFeaturizer::try_cepstra(const FeatureInput& input, Range some, Matrix& result) {
  const Buffer<float> noise_factors =
      input.plan != nullptr ? device_.upload<float>(input.plan->noise_factors.values()) : Buffer<float>();
  const u32 piece = std::min(some.size(), piece_frames());
  const CepstrumTables own_tables = cepstrum_tables();
  const Buffer<CepstrumTables> tables = device_.upload<CepstrumTables>({&own_tables, 1});
  Buffer<float> energies = device_.allocate<float>((piece + 2 * reach) * FEATURE_BANDS);
  Buffer<float> loudness = device_.allocate<float>(piece + 2 * reach);
  Buffer<float> out = device_.allocate<float>(piece * FEATURE_COEFFICIENTS);
  RecipeWindow window;
  primitives::Scratch neighbours, recipes, recorded, effects;

  for (u32 first = some.first; first < some.end; first += piece) {
    const u32 count = std::min(piece, some.end - first);
    const u32 lead = std::min(first, reach);
    const u32 rows = lead + std::min(count + reach, input.frames() - first);
    const Out<float> used = energies.slice(0, rows * FEATURE_BANDS);
    if (input.plan == nullptr) {
      device_.write(used,
                    input.recorded.values().subspan(std::size_t{first - lead} * FEATURE_BANDS, used.size()));
    } else {
      window.fill(input.recorded, *input.plan, first - lead, rows);
      launcher_.launch<u32, In<FrameRecipe>, In<float>, In<BandEffects>, In<float>, Out<float>>(
          file_, "features_augment", groups_for(rows), rows,
          send<FrameRecipe>(device_, window.recipes, recipes), send<float>(device_, window.rows, recorded),
          send<BandEffects>(device_, window.effects, effects), noise_factors, used);
    }
    launcher_.launch<u32, In<CepstrumTables>, In<float>, Out<float>>(
        file_, "features_loudness", groups_for(rows), rows, tables, energies, loudness);
    launcher_.launch<u32, u32, In<CepstrumTables>, In<Neighbours>, In<float>, In<float>, Out<float>>(
        file_, "features_cepstra", groups_for(count), count, lead, tables,
        send<Neighbours>(device_, neighbours_of(input.layout, first, count, first - lead), neighbours),
        energies, loudness, out);
    device_.read(
        out.slice(0, count * FEATURE_COEFFICIENTS),
        result.values().subspan(std::size_t{first} * FEATURE_COEFFICIENTS, count * FEATURE_COEFFICIENTS));
  }
}

/// A piece fits in a quarter of the budget, even if each frame has its own effects and two recorded rows.
u32 DeviceFeaturizer::piece_frames() const {
  constexpr u64 frame_bytes = sizeof(FrameRecipe) + sizeof(BandEffects) + sizeof(Neighbours) +
                              (3 * FEATURE_BANDS + 1 + FEATURE_COEFFICIENTS) * sizeof(float);
  // On a CPU, a piece should stay in the caches between the kernels.
  const u64 most = device_.info().type == DeviceType::cpu ? 1 << 13 : 1 << 17;
  const u64 bytes = std::min(device_.memory_budget() / 4, device_.info().max_buffer_bytes);
  return static_cast<u32>(std::clamp<u64>(bytes / frame_bytes, 4 * reach, most)) - 2 * reach;
}

std::size_t DeviceFeaturizer::groups_for(u32 frames) const {
  return divide_up(frames, file_.group_size * file_.defines.at("FRAMES_PER_ITEM"));
}

primitives::KernelFile features_file(const primitives::Tuning& tuning) {
  return {"speech/features.cl", tuning.group_size, {{"FRAMES_PER_ITEM", tuning.cpu_shape() ? 128 : 1}}};
}

std::unique_ptr<Featurizer> device_featurizer(Device& device) {
  return std::make_unique<DeviceFeaturizer>(device);
}

}  // namespace equirun::speech
