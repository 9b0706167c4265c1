#include "lib/workloads/artmap/device/device_engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace equirun::artmap {

namespace {

/// A category's second outcome replaces its single label by a list of two links.
constexpr std::size_t links_per_step = 2;
constexpr std::size_t moves_per_module = 7;

u32 capacity_for(std::size_t categories) {
  return narrow<u32>(round_up(categories, 16) | 16);
}

host::Module module_constants(const ArtmapOptions& options, u32 features) {
  // Computed as in the kernels, so that with lambda = 1 a new category is exactly at the limit.
  const auto log = static_cast<std::int64_t>(
      host::exact_log(static_cast<float>(options.width * options.width)) * LOG_SCALE);
  const float limit = static_cast<float>(log * features) / LOG_SCALE;
  const auto added = static_cast<float>(options.variance_of(0, 2, options.width));
  constexpr double rounding = 0x1p-15;  // Bounds the error of one feature's logarithm, which is below 2^5.
  return {.max_categories = options.max_categories,
          .first_variance = static_cast<float>(options.variance_of(0, 1, options.width)),
          .added_variance = added,
          .ceiling = std::max(std::nextafter(limit, INFINITY), limit + 0.5F / LOG_SCALE),
          // A tiny threshold is raised to 1e-20, which acts the same and is not denormal.
          .min_probability =
              options.min_probability == 0 ? 0 : static_cast<float>(std::max(options.min_probability, 1e-20)),
          .added_variance_inverse = 1 / added,
          .bound_start = static_cast<float>((host::exact_log(added) - rounding) * features)};
}

/// A map field as the kernels store it; see host::Link.
struct LinkedField {
  std::vector<std::int32_t> labels;
  std::vector<host::Link> links;

  explicit LinkedField(const Module& stored) : labels(stored.categories.size()) {
    for (const MapEntry& entry : stored.map_field) {
      std::int32_t& label = labels[entry.category];
      if (entry.count == stored.categories.counts[entry.category]) {
        label = narrow<std::int32_t>(entry.outcome);
      } else {
        links.push_back({entry.outcome, entry.count, label < 0 ? static_cast<u32>(~label) : NO_INDEX});
        label = ~narrow<std::int32_t>(links.size() - 1);
      }
    }
  }
};

}  // namespace

Tuning choose_tuning(const KernelTarget& target, const DeviceInfo& info, ArtmapKernel kernel,
                     const TunedSettings& tuned) {
  Tuning tuning{.target = target, .kernel = kernel};
  const bool on_cpu = info.type == DeviceType::cpu;
  tuning.grid_from = on_cpu ? 150'000 : 6'000;
  tuning.piece_bytes = (on_cpu ? info.compute_units * tunable::piece_mib_per_core.in(tuned) : 256) << 20;
  if (info.max_group_size < WINDOW) tuning.target.shape = Shape::cpu;
  if (!tuning.cpu_shape()) {
    const bool ample_local_memory = !on_cpu && info.local_memory_bytes > 16 << 10;
    tuning.group_size = std::min(tunable::group_size.in(tuned, ample_local_memory ? 256 : 64),
                                 std::bit_floor(info.max_group_size));
    tuning.scan_depth = tunable::scan_depth.in(tuned, info.family);
    if (info.local_memory_bytes >= 32 << 10)
      tuning.tile_buffers = tunable::tile_buffers.in(tuned, info.family);
  }
  return tuning;
}

Tuning choose_tuning(const Device& device, ArtmapKernel kernel) {
  return choose_tuning(kernel_target(device), primitives::info_in_use(device), kernel, device.tuning());
}

Source artmap_source(const Tuning& tuning) {
  return embedded_source("artmap/artmap.cl", tuning.target,
                         {{"GROUP_SIZE", tuning.group_size},
                          {"SCAN_DEPTH", tuning.scan_depth},
                          {"TILE_BUFFERS", tuning.tile_buffers},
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
  take(derive, "derive");
  take(score_window, "score_window");
  take(learn, "learn");
  take(tally, "tally");
  take(transpose, "transpose");
  take(score_rows, "score_rows");
  take(softmax, "softmax");
  take(posterior, "posterior");
  take(classify, "classify");
  take(regress, "regress");
  device.warm_up([&] { within_free_memory([&] { warm_up(); }); });
}

void DeviceEngine::warm_up() {
  // Room for a tile of one feature, and for a module of no categories.
  constexpr std::size_t read_floats = 1 << 13, written_floats = std::size_t{16} * WINDOW;
  require_memory(device, (read_floats + written_floats) * sizeof(float), "any model needs at least");
  Buffer<float> zeros = device.allocate<float>(read_floats);
  device.zero(zeros.view());
  Buffer<float> written = device.allocate<float>(written_floats);
  const auto as = [&]<class T>(T /*tag*/) { return View<T>(zeros.view().region()); };
  const Out<u32> words = as(u32{});
  const Out<host::Module> modules = as(host::Module{});
  const Out<std::int64_t> votes = as(std::int64_t{});
  const Out<host::Prediction> predictions = as(host::Prediction{});
  const host::Module empty{.capacity = 16};
  const Grid one = grid({1});
  move.launch(one, as(host::Move{}), zeros, zeros);
  derive.launch(one, zeros, modules, 1);
  score_window.launch(one, zeros, modules, 1, 0);
  learn.launch(one, zeros, modules, 1, zeros, words, words, words, votes, 0, 0, 0, 0, 0, 0);
  transpose.launch(one, zeros, empty, 1, zeros, 1, written, words);
  score_rows.launch({{1}, {tuning.tile_group()}}, zeros, empty, 1, zeros, zeros);
  posterior.launch(one, zeros, 0, zeros, 0, 0, words, as(host::FieldEntry{}), 0, 0, 0, 0, zeros);
  classify.launch(one, zeros, 0, 0, zeros, 0, 0, 0, 0, words, predictions);
  regress.launch(one, zeros, 0, 0, zeros, zeros);
  softmax.launch(one, zeros, empty, 1, words, zeros, written);
  tally.launch(one, votes, 0, words, 0, predictions);
}

u64 DeviceEngine::memory_bytes() const {
  // The fixed limit is for the host, which takes a copy of the modules.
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

void DeviceEngine::download_predictions(In<host::Prediction> predictions, std::size_t outcomes,
                                        std::size_t first, ArtmapPredictions& into) {
  for (const host::Prediction& prediction : device.download(predictions)) {
    require_sane(prediction.outcome < outcomes || prediction.outcome == NO_INDEX, "a class");
    into.classes[first] = prediction.outcome;
    into.confidences[first] = prediction.probability;
    into.truth_probabilities[first++] = prediction.truth_probability;
  }
}

Arena::Arena(DeviceEngine& engine, std::size_t feature_count, const std::vector<Module>& stored)
    : features(narrow<u32>(feature_count)), engine_(engine) {
  const std::vector<LinkedField> fields(stored.begin(), stored.end());
  u32 most_categories = 0;
  for (std::size_t index = 0; index < stored.size(); ++index) {
    host::Module& module = modules.emplace_back(module_constants(stored[index].options, features));
    module.categories = narrow<u32>(stored[index].categories.size());
    module.capacity = capacity_for(module.categories);
    module.links = module.link_capacity = narrow<u32>(fields[index].links.size());
    most_categories = std::max(most_categories, module.categories);
  }
  engine_.within_free_memory([&] {
    Buffer<float> own = lay_out();
    device_modules = engine_.device.upload<host::Module>(modules);
    words = std::move(own);
  });
  for (std::size_t index = 0; index < stored.size(); ++index) {
    upload(stored[index], modules[index], fields[index].labels, fields[index].links);
  }
  engine_.derive.launch(engine_.grid({most_categories, modules.size()}), words, device_modules, features);
}

u64 Arena::place_modules() {
  u64 end = 0;
  for (host::Module& module : modules) {
    module.base = end;
    end = host::sections_of(module, features).end;
  }
  return end * sizeof(float);
}

Buffer<float> Arena::lay_out() {
  const u64 bytes = place_modules();
  u64 categories = 0;
  for (const host::Module& module : modules) categories += module.categories;
  const std::string needs = fmt::format("{} categories of {} features need", categories, features);
  require_buffer(engine_.device, bytes, needs);
  require_memory(engine_.device, bytes, needs);
  Buffer<float> buffer = engine_.device.allocate<float>(bytes / sizeof(float));
  engine_.device.zero(buffer.view());
  return buffer;
}

void Arena::upload(const Module& stored, const host::Module& module, std::span<const std::int32_t> labels,
                   std::span<const host::Link> links) {
  const std::size_t stride = host::stride_of(features);
  Matrix moments(2 * std::size_t{module.categories}, stride);
  for (std::size_t category = 0; category < module.categories; ++category) {
    std::ranges::copy(stored.categories.means.row(category), moments.row(2 * category).begin());
    std::ranges::copy(stored.categories.squares.row(category), moments.row(2 * category + 1).begin());
  }
  const host::Sections at = host::sections_of(module, features);
  Device& device = engine_.device;
  device.write(section<float>(at.moments, moments.values().size()), moments.values());
  device.write(section<u32>(at.counts, module.categories), stored.categories.counts);
  device.write(section<std::int32_t>(at.labels, labels.size()), labels);
  device.write(section<host::Link>(at.links, links.size()), links);
}

Module Arena::download(std::size_t module) {
  const u32 count = modules[module].categories;
  const host::Sections at = host::sections_of(modules[module], features);
  const std::size_t stride = host::stride_of(features);
  Device& device = engine_.device;
  Module stored{.categories = {device.download(section<u32>(at.counts, count)), Matrix(count, features),
                               Matrix(count, features)}};
  const auto moments = device.download(section<float>(at.moments, 2 * stride * count));
  const auto labels = device.download(section<std::int32_t>(at.labels, count));
  const auto links = device.download(section<host::Link>(at.links, modules[module].links));
  for (u32 category = 0; category < count; ++category) {
    std::copy_n(&moments[2 * stride * category], features, stored.categories.means.row(category).begin());
    std::copy_n(&moments[2 * stride * category + stride], features,
                stored.categories.squares.row(category).begin());
    if (labels[category] >= 0) {
      stored.map_field.push_back(
          {category, static_cast<u32>(labels[category]), stored.categories.counts[category]});
      continue;
    }
    for (u32 link = ~labels[category]; link != NO_INDEX; link = links[link].next) {
      stored.map_field.push_back({category, links[link].outcome, links[link].count});
    }
  }
  std::ranges::sort(stored.map_field, {},
                    [](const MapEntry& entry) { return std::pair(entry.category, entry.outcome); });
  return stored;
}

std::size_t Arena::room(std::size_t module) const {
  const host::Module& own = modules[module];
  const std::size_t by_links = (own.link_capacity - own.links) / links_per_step;
  return own.capacity >= own.max_categories ? by_links
                                            : std::min<std::size_t>(by_links, own.capacity - own.categories);
}

bool Arena::grow(std::span<const std::size_t> steps, std::size_t round, std::size_t share, u64 most_bytes) {
  bool is_least = true;
  for (std::size_t index = 0; index < modules.size(); ++index) {
    host::Module& module = modules[index];
    if (steps[index] == 0) continue;
    const std::size_t least = std::min<std::size_t>(steps[index], WINDOW);
    const std::size_t preferred = std::max<std::size_t>(std::min(steps[index], round), module.categories / 2);
    const std::size_t spare = std::max(preferred / share, least);
    is_least &= spare == least;
    module.capacity =
        std::max(module.capacity,
                 capacity_for(std::min<std::size_t>(module.categories + spare, module.max_categories)));
    module.link_capacity = std::max(
        module.link_capacity, narrow<u32>(module.links + module.links / 2 / share + links_per_step * spare));
  }
  return place_modules() <= most_bytes || (is_least && share > 1);
}

void Arena::make_room(std::span<const std::size_t> steps) {
  // A round ends in a wait, so it should be long; but spare categories cost memory, and time to clear.
  const std::size_t category_bytes = std::size_t{16} * host::stride_of(features) + 160;
  const std::size_t spare_bytes = std::min<std::size_t>(engine_.piece_bytes(), 8 << 20);
  const std::size_t round =
      std::clamp<std::size_t>(spare_bytes / category_bytes / modules.size(), std::size_t{2} * WINDOW, 2048);
  const auto has_room = [&](std::size_t wanted) {
    for (std::size_t index = 0; index < modules.size(); ++index) {
      if (room(index) < std::min(steps[index], wanted)) return false;
    }
    return true;
  };
  if (has_room(round / 2)) return;

  const bool can_go_on = has_room(WINDOW);
  const std::vector<host::Module> old = modules;
  const View<host::Move> all_moves =
      engine_.scratch.moves.get<host::Move>(engine_.device, moves_per_module * old.size());
  const u64 most_bytes = std::min(engine_.device.info().max_buffer_bytes, free_memory(engine_.device));
  // If memory is short, halve the spare room until it fits, down to one window's.
  for (std::size_t share = 1; !grow(steps, round, share, most_bytes); share *= 2) {
    modules = old;
    if (can_go_on) return;
  }
  Buffer<float> larger;
  try {
    larger = lay_out();
  } catch (...) {
    modules = old;
    throw;
  }

  std::vector<host::Move> moves;
  for (std::size_t index = 0; index < modules.size(); ++index) {
    const host::Sections from = host::sections_of(old[index], features);
    const host::Sections to = host::sections_of(modules[index], features);
    const u64 count = old[index].categories;
    if (count == 0) continue;
    using At = host::Sections;
    for (const auto part : {&At::moments, &At::terms})
      moves.push_back({from.*part, to.*part, count * 2 * host::stride_of(features)});
    for (const auto part : {&At::biases, &At::volumes, &At::counts, &At::labels})
      moves.push_back({from.*part, to.*part, count});
    moves.push_back({from.links, to.links, old[index].links * sizeof(host::Link) / sizeof(float)});
  }
  engine_.device.write(all_moves.slice(0, moves.size()), moves);
  engine_.move.launch(engine_.grid({moves.size(), divide_up(engine_.units(), modules.size())}), all_moves,
                      words, larger);
  words = std::move(larger);
}

}  // namespace equirun::artmap
