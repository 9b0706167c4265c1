#include "lib/workloads/artmap/device/device_engine.hpp"

#include <fmt/core.h>

#include <bit>

#include "lib/workloads/artmap/tuning.hpp"

namespace equirun::artmap {

Tuning choose_tuning(const Device& device, ArtmapKernel kernel) {
  const DeviceInfo info = primitives::info_in_use(device);
  Tuning tuning{.target = kernel_target(device), .kernel = kernel};
  const bool on_cpu = info.type == DeviceType::cpu;
  tuning.grid_from = on_cpu ? 150'000 : 6'000;
  tuning.piece_bytes = (on_cpu ? info.compute_units * tunable::piece_mib_per_core.in(device.tuning()) : 256)
                       << 20;
  if (info.max_group_size < WINDOW) tuning.target.shape = Shape::cpu;
  if (!tuning.cpu_shape()) {
    const bool roomy = !on_cpu && info.local_memory_bytes > 16 << 10;
    tuning.group_size = std::min(tunable::group_size.in(device.tuning(), roomy ? 256 : 64),
                                 std::bit_floor(info.max_group_size));
  }
  return tuning;
}

Source artmap_source(const Tuning& tuning) {
  return embedded_source("artmap/artmap.cl", tuning.target,
                         {{"GROUP_SIZE", tuning.group_size},
                          {"TILE_GROUP", tuning.tile_group()},
                          {"TILE_ROWS", tuning.tile_rows()},
                          {"TILE_CATEGORIES", tuning.tile_categories()}});
}

DeviceEngine::DeviceEngine(Device& on, const Tuning& settings) : device(on), tuning(settings) {
  const Program program = device.build(artmap_source(tuning));
  const auto take = [&]<class Typed>(Typed& kernel, const std::string& name) {
    kernel = program.kernel<Typed>("artmap_" + name);
  };
  take(move, "move");
  take(settle, "settle");
  take(score_window, "score_window");
  take(learn, "learn");
  take(tally, "tally");
  take(stage, "stage");
  take(score_rows, "score_rows");
  take(weigh, "weigh");
  take(poll, "poll");
  take(classify, "classify");
  take(regress, "regress");
  device.warm_up([&] { within_free_memory([&] { launch_idly(); }); });
}

void DeviceEngine::launch_idly() {
  // Room for a tile of one feature, and for a module of no categories.
  Buffer<float> zeros = device.allocate<float>(1 << 13);
  device.zero(zeros.view());
  Buffer<float> written = device.allocate<float>(std::size_t{16} * WINDOW);
  const auto as = [&]<class T>(T /*tag*/) { return View<T>(zeros.view().region()); };
  const Out<u32> words = as(u32{});
  const Out<host::Module> modules = as(host::Module{});
  const Out<std::int64_t> votes = as(std::int64_t{});
  const Out<host::Guess> guesses = as(host::Guess{});
  const host::Module empty{.capacity = 16};
  const Grid one = grid({1});
  move.launch(one, as(host::Move{}), zeros, zeros);
  settle.launch(one, zeros, modules, 1);
  score_window.launch(one, zeros, modules, 1, 0);
  learn.launch(one, zeros, modules, 1, zeros, words, words, words, votes, 0, 0, 0, 0, 0, 0);
  stage.launch(one, zeros, empty, 1, zeros, 1, written, words);
  score_rows.launch({{1}, {tuning.tile_group()}}, zeros, empty, 1, zeros, zeros);
  poll.launch(one, zeros, 0, zeros, 0, 0, words, as(host::Ballot{}), 0, 0, 0, 0, zeros);
  classify.launch(one, zeros, 0, 0, zeros, 0, 0, 0, 0, words, guesses);
  regress.launch(one, zeros, 0, 0, zeros, zeros);
  weigh.launch(one, zeros, empty, 1, words, zeros, written);
  tally.launch(one, votes, 0, words, 0, guesses);
}

u64 DeviceEngine::memory_bytes() const {
  // The host takes a copy of what a bank holds.
  return std::min({device.memory_budget() / 2, device.info().max_buffer_bytes, u64{8} << 30});
}

std::size_t DeviceEngine::piece_bytes() const {
  return std::min<u64>({tuning.piece_bytes, device.memory_budget() / 8, free_memory(device) / 4,
                        device.info().max_buffer_bytes});
}

void DeviceEngine::within_free_memory(const std::function<void()>& work, const std::function<void()>& save) {
  device.within_free_memory(work, [&] {
    if (save) save();
    scratch = {};
  });
}

Grid DeviceEngine::row_grid(std::size_t rows, std::size_t along_y) const {
  return grid({divide_up(rows, tuning.cpu_shape() ? 16 : tuning.group_size), along_y});
}

void DeviceEngine::require_sane(bool holds, std::string_view what) const {
  if (holds) return;
  throw DeviceError(fmt::format("{} ({}) computed wrongly: it names {} that cannot be; try 'equirun check'",
                                device.info().id, device.info().name, what));
}

void DeviceEngine::take_guesses(In<host::Guess> guesses, std::size_t outcomes, std::size_t first,
                                ArtmapPredictions& into) {
  for (const host::Guess& guess : device.download(guesses)) {
    require_sane(guess.outcome < outcomes || guess.outcome == NO_INDEX, "a class");
    into.classes[first] = guess.outcome;
    into.confidences[first] = guess.probability;
    into.truth_probabilities[first++] = guess.truth_probability;
  }
}

}  // namespace equirun::artmap
