// Takes a batch through kernels_cl/speech/features.cl in pieces, each with the frames that reach into it.
#include "lib/workloads/speech/features/device_featurizer.hpp"

namespace equirun::speech {

namespace {

using host::CepstrumTables;
using host::Cue;
using host::Surroundings;
using host::Voice;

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
    tables.fading[FEATURE_REACH - distance] = tables.fading[FEATURE_REACH + distance] =
        host::exact_exp(-fading_decibels * log_per_decibel * static_cast<float>(distance));
  }
  return tables;
}

/// A range of cues, with only the recorded rows and voices that it uses. Its indices are renumbered to match.
struct CueSheet {
  void fill(const Matrix& recorded, const Script& script, u32 first, u32 count) {
    cues.assign(script.cues.begin() + first, script.cues.begin() + first + count);
    const u32 first_voice = cues.front().voice;
    voices = std::span(script.voices).subspan(first_voice, cues.back().voice + 1 - first_voice);
    rows.clear();
    u32 run_first = 0;  // The rows at the end of `rows` are the recorded ones from here up to run_end.
    u32 run_end = 0;
    for (Cue& cue : cues) {
      cue.voice -= first_voice;
      if (cue.row == CUE_PAUSE) continue;
      if (cue.row < run_first || cue.row > run_end) run_first = run_end = cue.row;
      for (; run_end < cue.row + (cue.between > 0 ? 2 : 1); ++run_end)
        rows.insert(rows.end(), recorded.row(run_end).begin(), recorded.row(run_end).end());
      cue.row = narrow<u32>(rows.size() / FEATURE_BANDS) - (run_end - cue.row);
    }
  }

  std::vector<Cue> cues;
  std::vector<float> rows;
  std::span<const Voice> voices;
};

/// For each of `count` frames, the neighbours in its recording that set its level, counted from the frame `origin`.
std::vector<Surroundings> surroundings_of(const Batch& layout, u32 first, u32 count, u32 origin) {
  constexpr u32 reach = Featurizer::reach;
  std::vector<Surroundings> all(count);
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

Batch PiecewiseFeaturizer::plain(Batch bands, const FeatureSettings& /*settings*/) {
  bands.frames = all_cepstra({bands});
  return bands;
}

Batch PiecewiseFeaturizer::staged(const Batch& bands, const FeatureSettings& settings,
                                  const Staging& staging) {
  Script script = write_script(bands, settings, staging);
  script.staged.frames = all_cepstra({bands, &script});
  return std::move(script.staged);
}

DeviceFeaturizer::DeviceFeaturizer(Device& device)
    : device_(device),
      launcher_(device, primitives::choose_tuning(device)),
      file_(features_file(launcher_.tuning)) {}

Matrix DeviceFeaturizer::all_cepstra(const Energies& sound) {
  Matrix result(sound.frames(), FEATURE_COEFFICIENTS);
  fill_cepstra(sound, {0, sound.frames()}, result);
  return result;
}

void DeviceFeaturizer::fill_cepstra(const Energies& sound, Range some, Matrix& result) {
  if (some.size() != 0) device_.within_free_memory([&] { try_cepstra(sound, some, result); });
}

void DeviceFeaturizer::try_cepstra(const Energies& sound, Range some, Matrix& result) {
  const Matrix& recorded = sound.bands.frames;
  if (sound.script == nullptr) {
    return cepstra(sound.bands, some, result, [&](u32 first, u32 /*count*/, Out<float> energies) {
      device_.write(energies, recorded.values().subspan(std::size_t{first} * FEATURE_BANDS, energies.size()));
    });
  }
  const Buffer<float> grains = device_.upload<float>(sound.script->grains.values());
  CueSheet sheet;
  primitives::Scratch cues;
  primitives::Scratch rows;
  primitives::Scratch voices;
  cepstra(sound.script->staged, some, result, [&](u32 first, u32 count, Out<float> energies) {
    sheet.fill(recorded, *sound.script, first, count);
    launcher_.launch<u32, In<Cue>, In<float>, In<Voice>, In<float>, Out<float>>(
        file_, "features_stage", groups_for(count), count, send<Cue>(device_, sheet.cues, cues),
        send<float>(device_, sheet.rows, rows), send<Voice>(device_, sheet.voices, voices), grains, energies);
  });
}

void DeviceFeaturizer::cepstra(const Batch& layout, Range some, Matrix& result, const Fill& fill) {
  const u32 frames = layout.starts.back();
  const u32 piece = std::min(some.size(), piece_frames());
  const CepstrumTables own_tables = cepstrum_tables();
  const Buffer<CepstrumTables> tables = device_.upload<CepstrumTables>({&own_tables, 1});
  Buffer<float> energies = device_.allocate<float>((piece + 2 * reach) * FEATURE_BANDS);
  Buffer<float> loudness = device_.allocate<float>(piece + 2 * reach);
  Buffer<float> out = device_.allocate<float>(piece * FEATURE_COEFFICIENTS);
  primitives::Scratch surroundings;

  for (u32 first = some.first; first < some.end; first += piece) {
    const u32 count = std::min(piece, some.end - first);
    const u32 lead = std::min(first, reach);
    const u32 rows = lead + std::min(count + reach, frames - first);
    fill(first - lead, rows, energies.slice(0, rows * FEATURE_BANDS));
    launcher_.launch<u32, In<CepstrumTables>, In<float>, Out<float>>(
        file_, "features_loudness", groups_for(rows), rows, tables, energies, loudness);
    launcher_.launch<u32, u32, In<CepstrumTables>, In<Surroundings>, In<float>, In<float>, Out<float>>(
        file_, "features_cepstra", groups_for(count), count, lead, tables,
        send<Surroundings>(device_, surroundings_of(layout, first, count, first - lead), surroundings),
        energies, loudness, out);
    device_.read(
        out.slice(0, count * FEATURE_COEFFICIENTS),
        result.values().subspan(std::size_t{first} * FEATURE_COEFFICIENTS, count * FEATURE_COEFFICIENTS));
  }
}

/// Within a quarter of the budget, even if each frame has a voice and two recorded rows to itself.
u32 DeviceFeaturizer::piece_frames() const {
  constexpr u64 frame_bytes = sizeof(Cue) + sizeof(Voice) + sizeof(Surroundings) +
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
