// Training on one device. A round is the work between two waits for the device: the host gives each module as many
// steps as it has room for, queues them all, and then reads back the numbers of categories.
#include <algorithm>
#include <optional>

#include "lib/workloads/artmap/device/device_engine.hpp"
#include "lib/workloads/artmap/training.hpp"

namespace equirun::artmap {

namespace {

/// The next steps of each sequence, with their rows, uploaded to the scratch buffers. If the table fits, that is all
/// remaining steps. The result does not depend on how many are uploaded at a time.
class StagedSteps {
 public:
  /// The size of a sequence's `chosen` is its steps so far. `tallied` makes room for the first one's predictions.
  StagedSteps(DeviceEngine& engine, const Matrix& table, std::span<Sequence> sequences, bool tallied)
      : engine_(engine), sequences_(sequences) {
    constexpr std::size_t step_bytes = 3 * sizeof(u32) + sizeof(host::Prediction);
    Device& device = engine.device;
    std::size_t steps = 0;
    for (const Sequence& sequence : sequences) steps += sequence.rows.size() - sequence.chosen.size();
    const std::size_t row_bytes = table.columns() * sizeof(float);
    const bool whole = table.rows() * row_bytes + steps * step_bytes <=
                       std::min(device.memory_budget() / 4, device.info().max_buffer_bytes);
    const std::size_t most =
        whole ? steps
              : std::max<std::size_t>(engine.piece_bytes() / (row_bytes + step_bytes) / sequences.size(), 1);

    Rows own_order;
    std::vector<u32> own_outcomes;
    for (const Sequence& sequence : sequences) {
      const auto done = std::ssize(sequence.chosen);
      const auto count = narrow<std::ptrdiff_t>(std::min(sequence.rows.size() - done, most));
      next.push_back(own_order.size());
      left.push_back(count);
      own_order.insert(own_order.end(), sequence.rows.begin() + done, sequence.rows.begin() + done + count);
      own_outcomes.insert(own_outcomes.end(), sequence.outcomes.begin() + done,
                          sequence.outcomes.begin() + done + count);
    }
    first_ = next;

    const Matrix gathered = whole ? Matrix() : select_rows_of(table, own_order);
    if (!whole) own_order = first_rows(own_order.size());
    auto& scratch = engine.scratch;
    rows = engine.fill(scratch.rows, (whole ? table : gathered).values());
    order = engine.fill<u32>(scratch.order, own_order);
    outcomes = engine.fill<u32>(scratch.outcomes, own_outcomes);
    chosen = scratch.chosen.get<u32>(device, own_order.size());
    predictions = scratch.predictions.get<host::Prediction>(device, tallied ? left.front() : 0);
  }

  /// Downloads the categories chosen so far into the sequences, and the prequential predictions.
  void download_results(const Prequential& prequential) {
    if (predictions.size() != 0)
      engine_.download_predictions(predictions.slice(0, next.front()), prequential.outcomes,
                                   sequences_.front().chosen.size(), *prequential.predictions);
    const std::vector<u32> all = engine_.device.download(chosen);
    for (std::size_t index = 0; index < sequences_.size(); ++index) {
      std::vector<u32>& own = sequences_[index].chosen;
      own.insert(own.end(), all.data() + first_[index], all.data() + next[index]);
    }
  }

  In<float> rows;
  In<u32> order;
  In<u32> outcomes;
  Out<u32> chosen;
  Out<host::Prediction> predictions;
  // For each sequence: the index of its next step in the arrays above, and the number of steps left there.
  std::vector<std::size_t> next;
  std::vector<std::size_t> left;

 private:
  DeviceEngine& engine_;
  std::span<Sequence> sequences_;
  std::vector<std::size_t> first_;
};

class DeviceModuleSet : public ModuleSet {
 public:
  DeviceModuleSet(DeviceEngine& engine, std::size_t features, const std::vector<Module>& modules)
      : engine_(engine), arena_(engine, features, modules) {}

  void learn(const Matrix& rows, std::span<Sequence> sequences, const Prequential& prequential,
             const std::function<void(double)>& progress) override {
    std::size_t total = 0;
    for (Sequence& sequence : sequences) {
      total += sequence.rows.size();
      sequence.chosen.clear();
    }
    std::optional<StagedSteps> staged;
    const auto collect = [&] {
      if (staged) staged->download_results(prequential);
      staged.reset();
    };
    for (std::size_t done = 0; done < total;) {
      Out<std::int64_t> votes;
      const auto prepare = [&] {
        if (!staged)
          staged.emplace(engine_, rows, sequences, prequential.outcomes != 0 && !prequential.on_votes);
        arena_.make_room(staged->left);
        plan_round(*staged, prequential.outcomes);
        votes = engine_.scratch.votes.get<std::int64_t>(
            engine_.device, std::size_t{arena_.modules.front().steps} * prequential.outcomes);
      };
      engine_.within_free_memory(prepare, collect);
      run_round(*staged, votes, prequential);
      for (std::size_t index = 0; index < sequences.size(); ++index) {
        const u32 steps = arena_.modules[index].steps;
        staged->next[index] += steps;
        staged->left[index] -= steps;
        done += steps;
      }
      if (std::ranges::max(staged->left) == 0) collect();
      if (progress) progress(static_cast<double>(done) / static_cast<double>(total));
    }
  }

  [[nodiscard]] std::vector<Module> modules() override {
    std::vector<Module> all;
    all.reserve(arena_.modules.size());
    for (std::size_t index = 0; index < arena_.modules.size(); ++index) all.push_back(arena_.download(index));
    return all;
  }

 private:
  [[nodiscard]] std::size_t work_per_row(const host::Module& module) const {
    return std::size_t{module.categories + WINDOW} * host::stride_of(arena_.features);
  }

  /// For the profile. Scoring takes two fmas for each row, category and feature; learning, those of one category.
  [[nodiscard]] Work work_of(std::size_t windows, bool scores) const {
    Work work;
    for (const host::Module& module : arena_.modules) {
      const std::size_t cells = windows * (scores ? module.categories + WINDOW : WINDOW) * arena_.features;
      work.bytes += 2 * sizeof(float) * cells;
      work.flops += 4 * cells * WINDOW;
    }
    return work;
  }

  /// The steps that a module's group can take in one launch, at worst: if each step must bound every category.
  [[nodiscard]] std::size_t steps_per_launch(const host::Module& module) const {
    constexpr std::size_t work_of_scans = 48;  // For each category, whatever its features.
    return engine_.unit_work() / 2 / divide_up(arena_.modules.size(), engine_.units()) /
           (work_per_row(module) + work_of_scans * module.categories);
  }

  void plan_round(const StagedSteps& staged, std::size_t vote_outcomes) {
    const std::vector<std::size_t>& left = staged.left;
    for (std::size_t index = 0; index < left.size(); ++index) {
      host::Module& module = arena_.modules[index];
      module.first_step = staged.next[index];
      std::size_t most = steps_per_launch(module);
      if (index == 0 && vote_outcomes != 0)
        most = std::min(most, engine_.piece_bytes() / 2 / sizeof(std::int64_t) / vote_outcomes);
      most = std::min(std::max<std::size_t>(most, WINDOW), arena_.room(index));
      module.steps = narrow<u32>(left[index] <= most ? left[index] : most / WINDOW * WINDOW);
    }
  }

  [[nodiscard]] bool wants_grid() const {
    if (engine_.tuning.kernel != ArtmapKernel::automatic) return engine_.tuning.kernel == ArtmapKernel::grid;
    std::size_t total = 0;
    std::size_t largest = 0;
    for (const host::Module& module : arena_.modules) {
      if (module.steps == 0) continue;
      total += work_per_row(module);
      largest = std::max(largest, work_per_row(module));
    }
    // One group for each module is as fast as the grid, unless that leaves much of the device idle.
    return largest >= engine_.tuning.grid_from && 3 * total <= 2 * largest * engine_.units();
  }

  void queue_passes(const StagedSteps& staged, Out<std::int64_t> votes, u32 vote_outcomes) {
    const std::size_t count = arena_.modules.size();
    const bool compact = !wants_grid();
    u32 windows = 0;
    u32 part = WINDOW;
    for (const host::Module& module : arena_.modules) {
      windows = std::max(windows, narrow<u32>(divide_up(module.steps, WINDOW)));
      part = narrow<u32>(std::clamp<std::size_t>(steps_per_launch(module), 1, part));
    }
    const auto passes = [&](u32 first_pass, u32 last_pass, u32 part_first = 0, u32 part_end = WINDOW) {
      const Work whole = work_of(std::max(last_pass - first_pass, 1U), compact && part_first == 0);
      engine_.learn
          .launch(engine_.grid({count}), arena_.words, arena_.device_modules, arena_.features, staged.rows,
                  staged.order, staged.outcomes, staged.chosen, votes, vote_outcomes, first_pass, last_pass,
                  part_first, part_end, compact ? 1 : 0)
          .counts_as(whole);
    };
    if (compact && part == WINDOW) return passes(0, windows);

    const std::size_t spans = host::spans_of(arena_.features);
    const std::size_t runs = divide_up(engine_.units() * 2, spans * std::min<std::size_t>(count, 4));
    passes(0, 0);
    for (u32 window = 0; window < windows; ++window) {
      if (!compact) {
        engine_.score_window
            .launch(engine_.grid({spans, runs, count}), arena_.words, arena_.device_modules, arena_.features,
                    window)
            .counts_as(work_of(1, true));
      }
      for (u32 first = 0; first < WINDOW; first += part)
        passes(window + 1, window + 1, first, std::min<u32>(first + part, WINDOW));
    }
  }

  void run_round(const StagedSteps& staged, Out<std::int64_t> votes, const Prequential& prequential) {
    Device& device = engine_.device;
    const host::Module first = arena_.modules.front();
    device.write(arena_.device_modules.view(), arena_.modules);
    device.zero(votes);
    queue_passes(staged, votes, prequential.outcomes);

    if (prequential.on_votes) {
      const std::vector<std::int64_t> all = device.download(votes);
      for (std::size_t step = 0; step < first.steps; ++step)
        prequential.on_votes(std::span(all).subspan(step * prequential.outcomes, prequential.outcomes));
    } else if (prequential.outcomes != 0) {
      engine_.tally.launch(engine_.grid({first.steps}), votes, prequential.outcomes, staged.outcomes,
                           narrow<u32>(first.first_step), staged.predictions);
    }
    device.read(arena_.device_modules.view(), std::span(arena_.modules));
    for (const host::Module& module : arena_.modules) {
      const bool has_learnt = module.steps == 0 || module.categories != 0;
      engine_.require_sane(
          has_learnt && module.categories <= module.capacity && module.links <= module.link_capacity,
          "a number of categories");
    }
  }

  DeviceEngine& engine_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<ModuleSet> DeviceEngine::module_set(std::size_t features, std::vector<Module> modules) {
  return std::make_unique<DeviceModuleSet>(*this, features, modules);
}

}  // namespace equirun::artmap
